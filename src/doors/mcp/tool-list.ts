import { writeJson } from "../../base/json/write.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import type { Id } from "./ids.ts";
import type { KnownTools, Listing } from "./known-tools.ts";
import { isTool, pageIn } from "./list-reply.ts";
import { SUBSCRIPTION_KEY } from "./protocol.ts";
import { RawMessage, toSource } from "./raw-message.ts";
import { line } from "./replies.ts";

export const LIST_CHANGED = "notifications/tools/list_changed";

/**
 * The list as the client gets it: without the tools that can never be allowed, and without text that the operator has
 * yet to accept. It tells the client when that changes. The gate is on the call.
 */
export class ToolList {
  private readonly gate: RunGate;
  private readonly server: string | undefined;
  private readonly known: KnownTools;
  private readonly send: (line: Buffer) => void;
  private readonly offered = new Map<string, boolean>();
  /** Where the client takes news of changes: `undefined` is the connection itself, and an id is a subscription. */
  readonly audiences = new Set<Id | undefined>();

  constructor(gate: RunGate, server: string | undefined, known: KnownTools, send: (line: Buffer) => void) {
    this.gate = gate;
    this.server = server;
    this.known = known;
    this.send = send;
  }

  /** A plain reply, fit for the client. Tools that stay as they are keep their bytes. */
  async filter(reply: Buffer, listing: Listing | undefined): Promise<Buffer> {
    const page = pageIn(reply.toString());
    if (!page) return reply;
    const shown = await this.known.take(page, listing);
    const offers = await this.learn(page.entries.map((entry) => (isTool(entry) ? entry.name : "")));
    if (offers.every(Boolean) && !shown.some(Boolean)) return reply;

    const message = new RawMessage(reply);
    const kept = message
      .items(["result", "tools"])
      .map((source, index) => (shown[index] ? toSource(writeJson(shown[index])) : source))
      .filter((_, index) => offers[index]);
    return message.with(
      [["result", "tools"], `[${kept.join(",")}]`],
      // The list now depends on this run's policy and on pins, which can change at any time.
      [["result", "cacheScope"], '"private"'],
      [["result", "ttlMs"], "0"],
    );
  }

  private async learn(names: string[]): Promise<boolean[]> {
    const offers = await this.gate.offers(this.server, names);
    for (const [index, name] of names.entries()) this.offered.set(name, offers[index] === true);
    return offers;
  }

  async announceChanges(): Promise<void> {
    if (this.audiences.size === 0 || this.offered.size === 0) return;
    const before = [...this.offered.values()];
    const after = await this.learn([...this.offered.keys()]);
    if (!(await this.known.review()) && after.every((offer, index) => offer === before[index])) return;
    for (const id of this.audiences) {
      const params = id === undefined ? undefined : { _meta: { [SUBSCRIPTION_KEY]: id } };
      this.send(line({ method: LIST_CHANGED, params }));
    }
  }
}
