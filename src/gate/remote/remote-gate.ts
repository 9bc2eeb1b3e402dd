import { hash, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Call } from "../../base/call.ts";
import type { Decision } from "../../base/decision.ts";
import { GatelatchError } from "../../base/errors.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import type { DiskFacts, DiskNeeds } from "../../engine/paths/facts.ts";
import { beginHold, type HoldTerms } from "../begin-hold.ts";
import type { Admission, AdmitOptions, Outcome, RunGate } from "../run-gate.ts";
import type { SidecarAddress } from "./address.ts";
import { decisionIn, undecided } from "./answers.ts";
import { Link, Rebuff, segment } from "./link.ts";
import { Reporter } from "./reporter.ts";
import { RunWatch } from "./run-watch.ts";

/** One round asks for all the facts. Another is needed only if the policy is edited meanwhile. */
const MAX_ROUNDS = 4;

export interface RemoteJoin {
  /** The default is the credential's own run. */
  run?: string | undefined;
  parent?: string | undefined;
  /** For a proxy: what identifies its server, and whether that server has been given a name. */
  upstream?: { identity: string; named: boolean } | undefined;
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
  private joining: Promise<Joined> | undefined;
  private joined: Joined | undefined;
  private watching: RunWatch | undefined;
  private burst: string | undefined;

  private constructor(link: Link, wanted: RemoteGate["wanted"]) {
    this.link = link;
    this.wanted = wanted;
    this.reporter = new Reporter((outcomes) => this.post("/v1/outcomes", { outcomes }));
    setMaxListeners(0, this.closing.signal);
  }

  /** A sidecar that is away is no failure: calls are denied until it is back. One that says no is. */
  static async join(address: SidecarAddress, { run, parent, upstream }: RemoteJoin): Promise<RemoteGate> {
    if (parent !== undefined && run === undefined) throw new GatelatchError("bad_usage", "A child run needs a name.");
    // A server's command line may hold a secret.
    const digested = upstream && { ...upstream, identity: hash("sha256", upstream.identity) };
    return new RemoteGate(await Link.open(address), { run, parent, upstream: digested }).greet();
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
    return new RemoteGate(await Link.open(this.link.address), { run, parent, parentId }).greet();
  }

  async admit(call: Call, options: AdmitOptions = {}): Promise<Admission> {
    const { continuation, echo } = options;
    const { upstream } = this.wanted;
    const body = { ...onTheWire(call), upstream, continuation, echo, burst: this.currentBurst() };
    try {
      if (continuation !== undefined) await this.reporter.flush();
      let hold: HoldTerms | undefined;
      for (;;) {
        const { decision, answer } = await this.decide("/v1/admit", body);
        const seq = typeof answer.seq === "number" ? answer.seq : undefined;
        if (decision.verdict === "allow" && seq === undefined) throw this.link.nonsense();
        if (decision.request === undefined) return { decision, seq };
        hold ??= beginHold(decision, Number(answer.wait) || 0, options, this.closing.signal);
        if (!hold || !(await this.awaitChange(decision.request, hold))) return { decision, seq };
      }
    } catch (error) {
      return { decision: undecided(error) };
    }
  }

  /** What a fresh run under the same policies would be told. Nothing is recorded or spent. */
  check(call: Call): Promise<Decision> {
    return this.decide("/v1/check", onTheWire(call)).then(({ decision }) => decision, undecided);
  }

  async isFree(server: string | undefined, tool: string): Promise<boolean> {
    const { free } = await this.post("/v1/standing", { server, tool }).catch((): JsonObject => ({}));
    return free === true;
  }

  async refuse(tool: string, problem: string): Promise<Decision> {
    const decision = await this.post("/v1/refusals", { tool, problem }).then(decisionIn, undecided);
    return decision?.verdict === "deny" ? decision : undecided(this.link.nonsense());
  }

  report({ seq }: Admission, outcome: Outcome, continuation?: string): void {
    if (seq !== undefined) this.reporter.add({ seq, outcome, continuation });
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
    this.closing.abort();
    this.watching?.close();
    await this.reporter.close();
    this.link.close();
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
  private async decide(path: string, body: object): Promise<{ decision: Decision; answer: JsonObject }> {
    let disk: Record<string, DiskFacts> = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const answer = await this.post(path, { ...body, disk });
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

  private async awaitChange(request: string, { until, signal }: HoldTerms): Promise<boolean> {
    const wait = Math.ceil(until - performance.now());
    if (wait <= 0) return false;
    try {
      const body = { upstream: this.wanted.upstream, wait };
      const { changed } = await this.post(`/v1/requests/${segment(request)}/wait`, body, { slack: wait, signal });
      return changed === true && !signal.aborted;
    } catch (error) {
      if (signal.aborted) return false;
      throw error;
    }
  }
}

/** A protocol's own read goes as the request that it was, so that no caller can merely claim to be one. */
function onTheWire({ tool, args, server, cwd, roots, context, builtIn }: Call): object {
  if (!builtIn) return { tool, args, server, cwd, roots, context };
  return { method: tool, params: { uri: args.uri, name: args.prompt }, server, cwd, roots, context };
}
