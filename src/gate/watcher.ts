import type { Ledger } from "../ledger/ledger.ts";

const INTERVAL = 50;

/** Is told on every look whether a row has changed since it was last told. */
export type Listener = (changed: boolean) => Promise<void>;

/** Notices what other processes do to the ledger, by one cheap query however many are listening. */
export class Watcher {
  private readonly ledger: Ledger;
  private readonly listeners = new Map<Listener, number | undefined>();
  private timer: NodeJS.Timeout | undefined;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  /** Returns the way to stop listening. Listening does not keep the process alive. */
  listen(listener: Listener): () => void {
    this.listeners.set(listener, undefined);
    this.schedule();
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.listeners.clear();
  }

  private schedule(): void {
    if (this.listeners.size > 0) this.timer ??= setTimeout(() => void this.look(), INTERVAL).unref();
  }

  private async look(): Promise<void> {
    // A store that fails counts as changed each time, so that listeners meet the failure themselves.
    const revision = await this.ledger.store.revision().catch(() => Number.NaN);
    await Promise.all(
      [...this.listeners].map(async ([listener, seen]) => {
        this.listeners.set(listener, revision);
        await listener(revision !== seen).catch(() => {
          if (this.listeners.has(listener)) this.listeners.set(listener, undefined);
        });
      }),
    );
    this.timer = undefined;
    this.schedule();
  }
}
