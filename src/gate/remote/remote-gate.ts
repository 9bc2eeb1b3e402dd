import { hash, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Call } from "../../base/call.ts";
import type { Handover } from "../../base/conversation.ts";
import { type Decision, decide, denial } from "../../base/decision.ts";
import { GatelatchError } from "../../base/errors.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import type { DiskFacts, DiskNeeds } from "../../engine/paths/facts.ts";
import { beginHold, type HoldTerms } from "../begin-hold.ts";
import type {
  Admission,
  AdmitOptions,
  GateHandling,
  Handling,
  ObservedOptions,
  Outcome,
  RunGate,
  Sighting,
} from "../run-gate.ts";
import type { Seat, Usher } from "../seat.ts";
import type { SidecarAddress } from "./address.ts";
import { decisionIn, handlingIn, sightingIn, undecided } from "./answers.ts";
import { Handlings } from "./handlings.ts";
import { Link, Rebuff, segment } from "./link.ts";
import { flushAwaited, Reporter } from "./reporter.ts";
import { RunWatch } from "./run-watch.ts";

/** One round asks for all the facts. Another is needed only if the policy is edited meanwhile. */
const MAX_ROUNDS = 4;
/** Milliseconds for a balancer to stop choosing a sidecar that is leaving. */
const HANDOVER = 250;

export interface RemoteJoin {
  /** The default is the credential's own run. */
  run?: string | undefined;
  parent?: string | undefined;
  /** For a proxy: what identifies its server, and whether that server has been given a name. */
  upstream?: { identity: string; named: boolean } | undefined;
  /** The project's folders, of which the sidecar gets only a digest. */
  projects?: readonly string[] | undefined;
  /** A hook lives for one call and names its conversation, so it makes no connection. */
  isHook?: boolean | undefined;
}

interface Joined {
  run: string;
  runId: string;
}

/** A run's gate in a sidecar. Only what is on this machine's disk is found out here. */
export class RemoteGate implements RunGate {
  private readonly link: Link;
  private readonly wanted: RemoteJoin & { parentId?: string };
  private readonly reporter: Reporter;
  private readonly closing = new AbortController();
  private readonly handlings: Handlings;
  private seat: Seat | undefined;
  private joining: Promise<Joined> | undefined;
  private joined: Joined | undefined;
  private watching: RunWatch | undefined;
  private burst: string | undefined;

  private constructor(link: Link, wanted: RemoteGate["wanted"]) {
    this.link = link;
    this.wanted = wanted;
    this.reporter = new Reporter((outcomes) => this.post("/v1/outcomes", { outcomes }));
    this.handlings = new Handlings(
      (server, tool) => this.post("/v1/handling", { upstream: wanted.upstream, server, tool }),
      (listener) => this.onChange(listener),
    );
    setMaxListeners(0, this.closing.signal);
  }

  /** A sidecar that is away is no failure: calls are denied until it is back. One that says no is. */
  static async join(address: SidecarAddress, options: RemoteJoin): Promise<RemoteGate> {
    const { run, parent, upstream, projects, isHook } = options;
    if (parent !== undefined && run === undefined) throw new GatelatchError("bad_usage", "A child run needs a name.");
    // A server's command line may hold a secret.
    const digested = upstream && { ...upstream, identity: hash("sha256", upstream.identity) };
    const gate = await new RemoteGate(await Link.open(address), { run, parent, upstream: digested }).greet();
    if (!isHook) await gate.takeSeat(projects);
    return gate;
  }

  get connection(): string | undefined {
    return this.seat?.id;
  }

  get run(): string {
    return this.joined?.run ?? this.wanted.run ?? "(not yet joined)";
  }

  async child(run: string, policy?: unknown): Promise<RemoteGate> {
    if (policy !== undefined) {
      throw new GatelatchError(
        "bad_usage",
        "Through a sidecar, a child stands under the sidecar's policy. Give it none.",
      );
    }
    const { run: parent, runId: parentId } = await this.join();
    const child = await new RemoteGate(await Link.open(this.link.address), { run, parent, parentId }).greet();
    child.seat = this.seat?.share();
    return child;
  }

  async admit(call: Call, options: AdmitOptions = {}): Promise<Admission> {
    if (!options.observe) return this.admitAsGiven(call, options);
    return import("../observe.ts").then(
      ({ admitObserved }) => admitObserved(this, (seen, more) => this.admitAsGiven(seen, more), call, options),
      (error) => ({ decision: undecided(error) }),
    );
  }

  private async admitAsGiven(call: Call, options: ObservedOptions): Promise<Admission> {
    const burst = this.currentBurst();
    const assumed = this.handlings.peek(call);
    /** The `ask` that stands if the sidecar has left, and no other takes the call. */
    let standing: Admission | undefined;
    try {
      await (options.continuation === undefined
        ? flushAwaited()
        : Promise.all([flushAwaited(), this.reporter.flush()]));
      let hold: HoldTerms | undefined;
      for (;;) {
        const { admission, wait } = await this.askOnce(call, options, burst);
        const { decision } = admission;
        if (decision.request === undefined) return hold ? admission : this.unlessOutdated(admission, assumed);
        hold ??= beginHold(decision, wait, options, this.closing.signal);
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
    while (this.seat?.isTaken === false) await this.seat.take();
    const { continuation, echo, listed = false, observation, conversation, unreported, traceparent } = options;
    const circumstances = { continuation, echo, listed, observation, conversation, unreported, burst };
    const body = { ...onTheWire(call), ...circumstances, connection: this.connection };
    const { decision, answer } = await this.decide(
      "/v1/admit",
      { ...body, upstream: this.wanted.upstream },
      traceparent,
    );
    const admission: Admission = { decision, seq: typeof answer.seq === "number" ? answer.seq : undefined };
    if (decision.verdict === "allow") {
      if (admission.seq === undefined) throw this.link.nonsense();
      admission.handling = handlingIn(answer.handling);
      if (answer.awaited === true) admission.awaited = true;
    }
    return { admission, wait: Number(answer.wait) || 0 };
  }

  /** News of an edit takes a moment to come, and a call must not slip past a new `observe` meanwhile. */
  private unlessOutdated(admission: Admission, assumed: Handling | undefined): Admission {
    const { observe } = admission.handling ?? {};
    if (!assumed || !observe || isDeepStrictEqual(observe, assumed.observe)) return admission;
    this.handlings.forget();
    this.report(admission, "not_sent");
    const message = "The policy changed while this call was on its way. Send it again.";
    return { decision: decide([{ ...denial("context_changed", "context", message), retry: "later" }]) };
  }

  /** What a fresh run under the same policies would be told. Nothing is recorded or spent. */
  check(call: Call): Promise<Decision> {
    return this.decide("/v1/check", onTheWire(call)).then(({ decision }) => decision, undecided);
  }

  async isFree(server: string | undefined, tool: string, handover?: Handover): Promise<boolean> {
    const { free } = await this.post("/v1/standing", { server, tool, handover }).catch((): JsonObject => ({}));
    return free === true;
  }

  async refuse(tool: string, problem: string): Promise<Decision> {
    const decision = await this.post("/v1/refusals", { tool, problem }).then(decisionIn, undecided);
    return decision?.verdict === "deny" ? decision : undecided(this.link.nonsense());
  }

  report({ seq, awaited }: Admission, outcome: Outcome, continuation?: string): void {
    if (seq !== undefined) this.reporter.add({ seq, outcome, continuation }, awaited === true);
  }

  async conclude(call: string, outcome: Outcome): Promise<void> {
    await this.post("/v1/conclusions", { call, outcome }).catch(() => {});
  }

  async sight(server: string | undefined, tools: readonly JsonObject[], complete: boolean): Promise<Sighting[]> {
    const answer = await this.post("/v1/tools", { upstream: this.wanted.upstream, server, tools, complete });
    const sightings = Array.isArray(answer.tools) ? answer.tools.flatMap(sightingIn) : undefined;
    if (sightings?.length !== tools.length) throw this.link.nonsense();
    return sightings;
  }

  handling(server: string | undefined, tool: string): GateHandling | Promise<GateHandling> {
    return this.handlings.get(server, tool);
  }

  async reconnect(): Promise<void> {
    await this.seat?.leave();
  }

  async offers(server: string | undefined, tools: readonly string[]): Promise<boolean[]> {
    // While the sidecar is away tools stay listed, so that a call can bring back the reason.
    const body = { upstream: this.wanted.upstream, server, tools };
    const { offers } = await this.post("/v1/offers", body).catch((): JsonObject => ({}));
    return tools.map((_, index) => !Array.isArray(offers) || offers[index] !== false);
  }

  onChange(listener: () => void): void {
    this.watch().onChange(listener);
  }

  async watchForStop(): Promise<AbortSignal> {
    const watch = this.watch();
    if (this.joined) await watch.ready;
    return watch.stop;
  }

  async close(): Promise<void> {
    const wasOpen = !this.closing.signal.aborted;
    this.closing.abort();
    this.watching?.close();
    await this.reporter.close();
    if (wasOpen) await this.seat?.release();
    this.link.close();
  }

  /** If the sidecar is away, the first call takes it. */
  private async takeSeat(projects: RemoteJoin["projects"]): Promise<void> {
    const { Seat } = await import("../seat.ts");
    const usher: Usher = {
      sit: async (connection, where) => void (await this.post("/v1/connections", { connection, where })),
      leave: async (connection) => void (await this.post(`/v1/connections/${segment(connection)}/close`, {})),
    };
    this.seat = new Seat(usher, projects);
    if (this.joined) await this.seat.take().catch(() => {});
  }

  private async greet(): Promise<this> {
    await this.join().catch((error) => {
      if (error instanceof Rebuff) throw error;
    });
    return this;
  }

  /** Once it has succeeded, this gate stays with that run for good. */
  private join(): Promise<Joined> {
    this.joining ??= this.findRun().catch((error) => {
      this.joining = undefined;
      throw error;
    });
    return this.joining;
  }

  private async findRun(): Promise<Joined> {
    const { run: name, parent, parentId, upstream } = this.wanted;
    // The sidecar names a new child after its parent.
    const child =
      parent !== undefined && (await this.link.post(`/v1/runs/${segment(parent)}/children`, { name, runId: parentId }));
    const { run, runId } = await this.link.post("/v1/join", { run: child ? child.run : name, upstream });
    if (typeof run !== "string" || typeof runId !== "string") throw this.link.nonsense();
    this.joined = { run, runId };
    return this.joined;
  }

  private async post(path: string, body: object, sending?: Parameters<Link["post"]>[2]): Promise<JsonObject> {
    const { runId } = this.joined ?? (await this.join());
    return this.link.post(path, { ...body, runId }, sending);
  }

  private watch(): RunWatch {
    this.watching ??= new RunWatch(this.link, async () => (await this.join()).runId);
    return this.watching;
  }

  /** Facts are gathered afresh for every decision, and none is kept. */
  private async decide(
    path: string,
    body: object,
    traceparent?: string,
  ): Promise<{ decision: Decision; answer: JsonObject }> {
    let disk: Record<string, DiskFacts> = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const answer = await this.post(path, { ...body, disk }, { traceparent });
      const decision = decisionIn(answer);
      if (decision) return { decision, answer };
      if (!isJsonObject(answer.wanted)) break;
      disk = { ...disk, ...(await this.gather(answer.wanted)) };
    }
    throw this.link.nonsense();
  }

  private async gather({ needs, stateFolder }: JsonObject): Promise<Record<string, DiskFacts>> {
    if (!isJsonObject(needs) || typeof stateFolder !== "string") throw this.link.nonsense();
    const { gatherDisk } = await import("../disk.ts");
    const own = { stateFolder, tokenFiles: this.link.address.tokenFiles };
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
      const body = { upstream: this.wanted.upstream, wait };
      const { changed, leaving } = await this.post(`/v1/requests/${segment(request)}/wait`, body, {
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
