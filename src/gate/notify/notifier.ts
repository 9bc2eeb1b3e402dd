import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import { visible } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { sha256 } from "../../ledger/chain.ts";
import type { Entry } from "../../ledger/entry.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { takeBatch, takeTurns } from "../../ledger/notices.ts";
import type { Request } from "../../ledger/tables.ts";
import type { NotifyData } from "../../policy/notify.ts";
import { channelsFor } from "./channels.ts";
import { type Channel, type Notice, summarise } from "./notice.ts";

const LONGEST_CLOSE = 3000;
const REPEAT_COMPLAINT_AFTER = 60_000;

/** A request that this process has just opened. */
export interface News {
  run: string;
  request: Request;
  shown: Entry["shown"];
  /** From each policy that judged the call, nearest first. */
  sections: readonly NotifyData[];
}

/** Tells people of new requests. No decision waits for it, and nothing that it does can fail one. */
export class Notifier {
  readonly #ledger: Ledger;
  readonly #work = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  readonly #outOfTime = new AbortController();
  readonly #awaitedBatches = new Set<string>();
  readonly #complaints = new Map<string, number>();
  #fresh: News[] = [];

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    setMaxListeners(0, this.#closing.signal, this.#outOfTime.signal);
  }

  add(news: News): void {
    if (this.#fresh.push(news) === 1) this.#start("anyone", () => this.#announce());
  }

  /** Sends what is being held back, and waits a little for what is on its way. */
  async close(): Promise<void> {
    this.#closing.abort();
    const giveUp = () => this.#outOfTime.abort(new Error("it had not finished when the gate had to close"));
    const timer = setTimeout(giveUp, LONGEST_CLOSE);
    const outOfTime = new Promise((resolve) => this.#outOfTime.signal.addEventListener("abort", resolve));
    while (this.#work.size > 0 && !this.#outOfTime.signal.aborted) await Promise.race([...this.#work, outOfTime]);
    clearTimeout(timer);
    // So that what was cut short can say so.
    await nextTurn();
  }

  async #announce(): Promise<void> {
    // The decisions go out first.
    await nextTurn();
    const fresh = this.#fresh;
    this.#fresh = [];
    const sections = (news: News) => JSON.stringify(news.sections);
    for (const [key, first] of new Map(fresh.map((news) => [sections(news), news]))) {
      const group = fresh.filter((news) => sections(news) === key);
      for (const channel of await channelsFor(first.sections, this.#report)) {
        this.#start(channel.name, () => this.#offer(channel, group));
      }
    }
  }

  async #offer(channel: Channel, group: News[]): Promise<void> {
    const requests = group.map(({ run, request, shown }) => summarise(run, request, shown));
    const key = sha256(channel.identity);
    const { singles, dueAt } = await this.#ledger.transact((tx, now) => takeTurns(tx, key, requests, now));
    for (const single of singles) this.#send(channel, { count: 1, requests: [single] });
    if (dueAt !== undefined) await this.#sendBatch(channel, key, dueAt);
  }

  async #sendBatch(channel: Channel, key: string, dueAt: number): Promise<void> {
    const name = `${key} ${dueAt}`;
    if (this.#awaitedBatches.has(name)) return;
    this.#awaitedBatches.add(name);
    await sleep(Math.max(0, dueAt - this.#ledger.clock()), undefined, { signal: this.#closing.signal }).catch(() => {});
    this.#awaitedBatches.delete(name);
    const batch = await this.#ledger.transact((tx) => takeBatch(tx, key, dueAt));
    if (batch) this.#send(channel, { count: batch.count, requests: batch.listed });
  }

  #send(channel: Channel, notice: Notice): void {
    this.#start(channel.name, () => channel.send(notice, this.#outOfTime.signal));
  }

  #start(channel: string, task: () => Promise<void>): void {
    const work = task()
      .catch((error) => this.#report(channel, error))
      .finally(() => this.#work.delete(work));
    this.#work.add(work);
  }

  readonly #report = (channel: string, error: unknown): void => {
    const why = visible(maskText(messageOf(error))).replace(/\.$/, "");
    const [last, now] = [this.#complaints.get(channel + why), performance.now()];
    if (last !== undefined && now - last < REPEAT_COMPLAINT_AFTER) return;
    this.#complaints.set(channel + why, now);
    console.error(`gatelatch: Could not notify ${channel}: ${why}. The request is still in \`gatelatch pending\`.`);
  };
}
