import { hash } from "node:crypto";
import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Call } from "../../base/call.ts";
import type { Handover } from "../../base/conversation.ts";
import { type Decision, decide, denial } from "../../base/decision.ts";
import { GatelatchError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/value.ts";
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
import { decisionIn, sightingIn, undecided } from "./answers.ts";
import { Asker } from "./asker.ts";
import { Handlings } from "./handlings.ts";
import { Link, segment } from "./link.ts";
import { Rebuff } from "./replies.ts";
import { flushAwaited, Reporter } from "./reporter.ts";
import { RunWatch } from "./run-watch.ts";

export interface RemoteJoin {
  /** The default is the credential's own run. */
  run?: string | undefined;
  parent?: string | undefined;
  /** For a proxy: what identifies its server, and whether that server has been given a name. */
  upstream?: { identity: string; named: boolean } | undefined;
  /** The project's folders, of which the sidecar gets only a digest. */
  projects?: readonly string[] | undefined;
  /** A hook lives for one call and names its conversation, so it makes no connection and follows no news. */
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
  private readonly asker: Asker;
  private seat: Seat | undefined;
  private joining: Promise<Joined> | undefined;
  private joined: Joined | undefined;
  private watching: RunWatch | undefined;

  private constructor(link: Link, wanted: RemoteGate["wanted"]) {
    this.link = link;
    this.wanted = wanted;
    this.reporter = new Reporter((outcomes) => this.post("/v1/outcomes", { outcomes }));
    this.handlings = new Handlings(
      (server, tool) => this.post("/v1/handling", { upstream: wanted.upstream, server, tool }),
      wanted.isHook ? undefined : (listener) => this.onChange(listener),
    );
    this.asker = new Asker({
      link,
      upstream: wanted.upstream,
      closing: this.closing.signal,
      post: (path, body, sending) => this.post(path, body, sending),
      ready: ({ continuation }) => Promise.all([flushAwaited(), continuation !== undefined && this.reporter.flush()]),
      connection: async () => {
        while (this.seat?.isTaken === false) await this.seat.take();
        return this.connection;
      },
    });
    setMaxListeners(0, this.closing.signal);
  }

  /** A sidecar that is away is no failure: calls are denied until it is back. One that says no is. */
  static async join(address: SidecarAddress, options: RemoteJoin): Promise<RemoteGate> {
    const { run, parent, upstream, projects, isHook } = options;
    if (parent !== undefined && run === undefined) throw new GatelatchError("bad_usage", "A child run needs a name.");
    // A server's command line may hold a secret.
    const digested = upstream && { ...upstream, identity: hash("sha256", upstream.identity) };
    const gate = await new RemoteGate(await Link.open(address), { run, parent, upstream: digested, isHook }).greet();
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
    const { isHook } = this.wanted;
    const child = await new RemoteGate(await Link.open(this.link.address), { run, parent, parentId, isHook }).greet();
    child.seat = this.seat?.share();
    return child;
  }

  async admit(call: Call, options: AdmitOptions = {}): Promise<Admission> {
    const assumed = this.handlings.peek(call);
    const admit = (seen: Call, more: ObservedOptions) => this.asker.admit(seen, more);
    const admitting = options.observe
      ? import("../observe.ts").then(
          ({ admitObserved }) => admitObserved(this, admit, call, options),
          (error) => ({ decision: undecided(error) }),
        )
      : admit(call, options);
    return this.unlessOutdated(await admitting, assumed);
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
    return this.asker.check(call);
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
}
