import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { LONGEST_TIMER } from "../../base/duration.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import { decisionIn, isShutOut, undecided } from "./answers.ts";
import type { Link } from "./link.ts";
import { PATIENCE } from "./replies.ts";

const RECONNECT = 100;
/** The sidecar says something every 15 seconds. */
const SILENCE = 40_000;
/** For news that is on its way, or that this process has been too busy to read. */
const GRACE = 200;

/** Follows one run's stream, through any number of reconnections. It does not keep the process alive. */
export class RunWatch {
  /** Resolves when the run's state is known, or has been found to be out of reach for now. */
  readonly ready: Promise<void>;
  private readonly link: Link;
  private readonly stopping = new AbortController();
  private readonly closing = new AbortController();
  private readonly listeners: (() => void)[] = [];
  private offers: Json | undefined;
  private countdown: NodeJS.Timeout | undefined;

  constructor(link: Link, runId: () => Promise<string>) {
    this.link = link;
    setMaxListeners(0, this.stopping.signal);
    const told = new Promise<void>((resolve) => void this.follow(runId, resolve));
    this.ready = Promise.race([told, sleep(PATIENCE, undefined, { ref: false })]);
  }

  get stop(): AbortSignal {
    return this.stopping.signal;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  close(): void {
    clearTimeout(this.countdown);
    this.closing.abort();
  }

  private async follow(runId: () => Promise<string>, onReady: () => void): Promise<void> {
    while (!this.closing.signal.aborted && !this.stop.aborted) {
      try {
        const response = await this.link.stream("/v1/watch", { runId: await runId() }, SILENCE, this.closing.signal);
        const parser = createParser({ onEvent: ({ data }) => this.take(JSON.parse(data)) });
        for await (const text of response.setEncoding("utf8")) {
          parser.feed(text);
          if (this.offers === undefined) continue;
          response.socket?.unref();
          onReady();
        }
      } catch (error) {
        // Without a credential a kill could never be heard of.
        if (isShutOut(error)) this.stopping.abort(undecided(error));
      }
      // While the sidecar is away every tool is on offer, so its return is a change.
      this.offers = undefined;
      onReady();
      await sleep(RECONNECT, undefined, { ref: false });
    }
    onReady();
  }

  private take(news: Json): void {
    if (!isJsonObject(news)) return;
    const { due, offers } = news;
    const stop = decisionIn(news.stop);
    if (stop) this.stopping.abort(stop);
    clearTimeout(this.countdown);
    if (isJsonObject(due) && typeof due.in === "number" && due.in < LONGEST_TIMER) {
      // A deadline, or a supervised lease, runs out whether or not the sidecar is there to say so.
      const expire = () => this.stopping.abort(decisionIn(due.stop) ?? undecided(this.link.nonsense()));
      this.countdown = setTimeout(() => {
        this.countdown = setTimeout(expire, GRACE).unref();
      }, due.in).unref();
    }
    if (offers === this.offers) return;
    this.offers = offers;
    for (const listener of this.listeners) listener();
  }
}
