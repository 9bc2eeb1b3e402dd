import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "../../base/call.ts";
import type { Decision } from "../../base/decision.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import type { DiskFacts, DiskNeeds } from "../../engine/paths/facts.ts";
import { beginHold, type HoldTerms } from "../begin-hold.ts";
import type { Admission, ObservedOptions } from "../run-gate.ts";
import { decisionIn, rulingIn, undecided } from "./answers.ts";
import { type Link, type Sending, segment } from "./link.ts";

/** One round asks for all the facts. Another is needed only if the policy is edited meanwhile. */
const MAX_ROUNDS = 4;
/** Milliseconds for a balancer to stop choosing a sidecar that is leaving. */
const HANDOVER = 250;

/** One run's way to its sidecar. */
export interface Line {
  link: Link;
  upstream: object | undefined;
  closing: AbortSignal;
  post(path: string, body: object, sending?: Sending): Promise<JsonObject>;
  /** Resolves when the sidecar has the outcomes that could bear on a call. */
  ready(options: ObservedOptions): Promise<unknown>;
  /** The gate's connection, once it is open. */
  connection(): Promise<string | undefined>;
}

/** Puts a call to a sidecar: answers for this machine's disk, waits for a person, and sends it again. */
export class Asker {
  private readonly line: Line;
  private burst: string | undefined;

  constructor(line: Line) {
    this.line = line;
  }

  async admit(call: Call, options: ObservedOptions): Promise<Admission> {
    const burst = this.currentBurst();
    /** The `ask` that stands if the sidecar has left, and no other takes the call. */
    let standing: Admission | undefined;
    try {
      await this.line.ready(options);
      let hold: HoldTerms | undefined;
      for (let { ruling } = options; ; ruling = undefined) {
        const { admission, wait } = ruling ?? (await this.askOnce(call, options, burst));
        const { decision } = admission;
        if (decision.request === undefined) return admission;
        hold ??= beginHold(decision, wait, options, this.line.closing);
        if (!hold || hold.until <= performance.now()) return admission;
        options.onWait?.();
        standing = undefined;
        const news = await this.awaitChange(decision.request, hold);
        if (!news || (await options.mayResume?.()) === false) return admission;
        if (news === "leaving") standing = admission;
      }
    } catch (error) {
      return standing ?? { decision: undecided(error) };
    }
  }

  private async askOnce(call: Call, options: ObservedOptions, burst: string) {
    const connection = await this.line.connection();
    const { continuation, echo, listed = false, observation, conversation, unreported, traceparent } = options;
    const circumstances = { continuation, echo, listed, observation, conversation, unreported, burst };
    const body = { ...onTheWire(call), ...circumstances, connection };
    const { decision, answer } = await this.decide("/v1/admit", { ...body, upstream: this.line.upstream }, traceparent);
    const ruling = rulingIn(decision, answer);
    if (!ruling) throw this.line.link.nonsense();
    return ruling;
  }

  check(call: Call): Promise<Decision> {
    return this.decide("/v1/check", onTheWire(call)).then(({ decision }) => decision, undecided);
  }

  /** Facts are gathered afresh for every decision, and none is kept. */
  private async decide(
    path: string,
    body: object,
    traceparent?: string,
  ): Promise<{ decision: Decision; answer: JsonObject }> {
    let disk: Record<string, DiskFacts> = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const answer = await this.line.post(path, { ...body, disk }, { traceparent });
      const decision = decisionIn(answer);
      if (decision) return { decision, answer };
      if (!isJsonObject(answer.wanted)) break;
      disk = { ...disk, ...(await this.gather(answer.wanted)) };
    }
    throw this.line.link.nonsense();
  }

  private async gather({ needs, stateFolder }: JsonObject): Promise<Record<string, DiskFacts>> {
    if (!isJsonObject(needs) || typeof stateFolder !== "string") throw this.line.link.nonsense();
    const { gatherDisk } = await import("../disk.ts");
    const own = { stateFolder, tokenFiles: this.line.link.address.tokenFiles };
    return Object.fromEntries(
      Object.entries(needs).map(([key, each]) => [key, gatherDisk(each as unknown as DiskNeeds, own)]),
    );
  }

  /** Calls made in one turn reach the sidecar a moment apart, and must still count once towards a halt. */
  private currentBurst(): string {
    if (this.burst === undefined) {
      this.burst = randomUUID();
      setImmediate(() => {
        this.burst = undefined;
      });
    }
    return this.burst;
  }

  private async awaitChange(request: string, { until, signal }: HoldTerms): Promise<"changed" | "leaving" | undefined> {
    const wait = Math.max(0, Math.ceil(until - performance.now()));
    try {
      const body = { upstream: this.line.upstream, wait };
      const { changed, leaving } = await this.line.post(`/v1/requests/${segment(request)}/wait`, body, {
        slack: wait,
        signal,
      });
      if (changed === true) return signal.aborted ? undefined : "changed";
      return leaving === true ? await sleep(HANDOVER, "leaving" as const, { signal }) : undefined;
    } catch (error) {
      if (signal.aborted) return undefined;
      throw error;
    }
  }
}

/** A protocol's own read goes as the request that it was, so that no caller can merely claim to be one. */
function onTheWire({ tool, args, server, cwd, roots, context, builtIn }: Call): object {
  if (!builtIn) return { tool, args, server, cwd, roots, context };
  return { method: tool, params: { uri: args.uri, name: args.prompt }, server, cwd, roots, context };
}
