import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";
import type { Database } from "./database.ts";

const CHANNEL = "gatelatch";
/** Milliseconds between one node's notifications, and before it tries again to listen. */
const PAUSE = 25;
const RECONNECT_DELAY = 1000;

/** Tells the other nodes that rows have changed. It is only a hint: they also poll. */
export class Bell {
  private readonly database: Database;
  private readonly closing = new AbortController();
  private ringing: Promise<void> | undefined;
  private isWanted = false;
  private listener: Client | undefined;

  constructor(database: Database) {
    this.database = database;
  }

  /** Apart from the commit, because PostgreSQL makes all transactions that notify commit one at a time. */
  ring(): void {
    this.isWanted = true;
    this.ringing ??= this.ringWhileWanted();
  }

  /** Until the bell is closed. Listening keeps no process alive. */
  listen(hear: () => void): void {
    if (this.closing.signal.aborted) return;
    const client = this.database.client();
    this.listener = client;
    const hangUp = () => void client.connection.stream.destroy();
    client.on("notification", hear).on("error", hangUp);
    client.once("end", () => setTimeout(() => this.listen(hear), RECONNECT_DELAY).unref());
    (client.connection.stream as Socket).unref();
    // Something may have changed while nobody was listening.
    client
      .connect()
      .then(() => client.query(`LISTEN ${CHANNEL}`))
      .then(hear, hangUp);
  }

  /** A command that has just changed something rings before it exits. */
  async close(): Promise<void> {
    this.closing.abort();
    void this.listener?.end();
    await this.ringing;
  }

  private async ringWhileWanted(): Promise<void> {
    while (this.isWanted) {
      this.isWanted = false;
      await this.database.use("admissions", (session) => session.rows(`NOTIFY ${CHANNEL}`)).catch(() => {});
      await sleep(PAUSE, undefined, { signal: this.closing.signal }).catch(() => {});
    }
    this.ringing = undefined;
  }
}
