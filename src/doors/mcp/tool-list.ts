import { childSpans, type Span } from "../../base/json/scan.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import type { Id } from "./ids.ts";
import { line } from "./replies.ts";

/** Hides the tools that can never be allowed, and tells the client when that set changes. The gate is on the call. */
export class ToolList {
  private readonly gate: RunGate;
  private readonly server: string | undefined;
  private readonly send: (line: Buffer) => void;
  private readonly offered = new Map<string, boolean>();
  /** Where the client takes news of changes: `undefined` is the connection itself, and an id is a subscription. */
  readonly audiences = new Set<Id | undefined>();

  constructor(gate: RunGate, server: string | undefined, send: (line: Buffer) => void) {
    this.gate = gate;
    this.server = server;
    this.send = send;
  }

  /** The reply without its hidden tools. Those that stay keep their bytes. */
  async filter(reply: Buffer, result: JsonObject | undefined): Promise<Buffer> {
    if (!Array.isArray(result?.tools)) return reply;
    const names = result.tools.map((tool) => (isJsonObject(tool) && typeof tool.name === "string" ? tool.name : ""));
    const offers = await this.learn(names);
    if (offers.every(Boolean)) return reply;

    // Latin-1 maps bytes to characters one to one, so even bytes that are not UTF-8 come through.
    const text = reply.toString("latin1");
    const last = (spans: Span[], name: string) => spans.findLast(({ key }) => key === name);
    const members = childSpans(text, last(childSpans(text), "result")?.start);
    const list = last(members, "tools");
    const kept = childSpans(text, list?.start).filter((_, index) => offers[index]);
    const edits = new Map([
      [list, `[${kept.map(({ start, end }) => text.slice(start, end)).join(",")}]`],
      // The list now depends on this run's policy, which can change at any time.
      [last(members, "cacheScope"), '"private"'],
      [last(members, "ttlMs"), "0"],
    ]);
    const edited = members.reduceRight(
      (whole, span) => (edits.has(span) ? whole.slice(0, span.start) + edits.get(span) + whole.slice(span.end) : whole),
      text,
    );
    return Buffer.from(edited, "latin1");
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
    if (after.every((offer, index) => offer === before[index])) return;
    for (const id of this.audiences) {
      const params = id === undefined ? undefined : { _meta: { "io.modelcontextprotocol/subscriptionId": id } };
      this.send(line({ method: "notifications/tools/list_changed", params }));
    }
  }
}
