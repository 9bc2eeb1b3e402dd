import type { Report } from "../served/receipts.ts";
import { Rebuff } from "./replies.ts";

const DELAY = 25;
const RETRY = 500;
const BATCH = 1000;
const MAX_UNSENT = 100_000;

/** Those with an outcome that some `after` waits for. The next call may come through any gate of this process. */
const awaited = new Set<Reporter>();

/** Resolves when the sidecar has every outcome that could bear on a call. There is no promise if it has them already. */
export function flushAwaited(): Promise<unknown> | undefined {
  return awaited.size > 0 ? Promise.all(Array.from(awaited, (reporter) => reporter.flush())) : undefined;
}

/** Sends outcomes a batch at a time, and keeps them while the sidecar is away. */
export class Reporter {
  private readonly send: (reports: Report[]) => Promise<unknown>;
  private readonly unsent: Report[] = [];
  private timer: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;

  constructor(send: (reports: Report[]) => Promise<unknown>) {
    this.send = send;
  }

  add(report: Report, isAwaited: boolean): void {
    if (this.unsent.length < MAX_UNSENT) this.unsent.push(report);
    this.timer ??= setTimeout(() => void this.flush(), DELAY);
    if (!isAwaited) return;
    awaited.add(this);
    void this.flush();
  }

  /** Resolves when all that has been added has been sent, or has failed once. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.unsent.length > 0) this.sending ??= this.drain();
    return this.sending ?? Promise.resolve();
  }

  async close(): Promise<void> {
    await this.flush();
    awaited.delete(this);
    clearTimeout(this.timer);
  }

  private async drain(): Promise<void> {
    while (this.unsent.length > 0) {
      const batch = this.unsent.slice(0, BATCH);
      const settled = await this.send(batch).then(
        () => true,
        (error) => error instanceof Rebuff,
      );
      if (!settled) {
        this.timer ??= setTimeout(() => void this.flush(), RETRY).unref();
        break;
      }
      this.unsent.splice(0, batch.length);
    }
    if (this.unsent.length === 0) awaited.delete(this);
    this.sending = undefined;
  }
}
