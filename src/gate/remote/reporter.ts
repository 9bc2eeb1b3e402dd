import type { Report } from "../served/receipts.ts";
import { Rebuff } from "./link.ts";

const DELAY = 25;
const RETRY = 500;
const BATCH = 1000;
const MAX_UNSENT = 100_000;

/** Sends outcomes a batch at a time, and keeps them while the sidecar is away. */
export class Reporter {
  private readonly send: (reports: Report[]) => Promise<unknown>;
  private readonly unsent: Report[] = [];
  private timer: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;

  constructor(send: (reports: Report[]) => Promise<unknown>) {
    this.send = send;
  }

  add(report: Report): void {
    if (this.unsent.length < MAX_UNSENT) this.unsent.push(report);
    this.timer ??= setTimeout(() => void this.flush(), DELAY);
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
    this.sending = undefined;
  }
}
