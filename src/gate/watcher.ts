import type { Ledger } from "../ledger/ledger.ts";

/** Milliseconds between looks: when nothing else tells of a change, when the store does, and when it just has. */
const POLLING = 50;
const BACKSTOP = 250;
const PROMPTED = 5;

/** Is told on every look whether a row has changed since it was last told. */
export type Listener = (changed: boolean) => Promise<void>;

/** Notices what other processes do to the ledger, by one cheap query however many are listening. */
export class Watcher {
  private readonly ledger: Ledger;
  private readonly listeners = new Map<Listener, number | undefined>();
  private timer: NodeJS.Timeout | undefined;
  private isWatching = false;
  private isLooking = false;
  private isPrompted = false;
  private lookedAt = 0;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  /** Returns the way to stop listening. Listening does not keep the process alive. */
  listen(listener: Listener): () => void {
    const { store } = this.ledger;
    if (!this.isWatching) store.watch?.(() => this.prompt());
    this.isWatching = true;
    this.listeners.set(listener, undefined);
    // The notice of what this listener waits for may have come just before it.
    if (store.watch) this.prompt();
    else this.schedule();
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.listeners.clear();
  }

  private prompt(): void {
    if (!this.isPrompted) {
      clearTimeout(this.timer);
      this.timer = undefined;
    }
    this.isPrompted = true;
    this.schedule();
  }

  /** A busy fleet prompts all the time, and is still looked at no more often than by polling. */
  private schedule(): void {
    if (this.listeners.size === 0 || this.isLooking) return;
    const usual = this.ledger.store.watch ? BACKSTOP : POLLING;
    const delay = this.isPrompted ? Math.max(PROMPTED, this.lookedAt + POLLING - performance.now()) : usual;
    this.timer ??= setTimeout(() => void this.look(), delay).unref();
  }

  private async look(): Promise<void> {
    this.timer = undefined;
    this.isPrompted = false;
    this.isLooking = true;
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
    this.isLooking = false;
    this.lookedAt = performance.now();
    this.schedule();
  }
}
