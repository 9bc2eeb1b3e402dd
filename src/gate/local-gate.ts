import { setMaxListeners } from "node:events";
import type { Call } from "../base/call.ts";
import type { Handover, Whereabouts } from "../base/conversation.ts";
import type { Decision } from "../base/decision.ts";
import type { JsonObject } from "../base/json/value.ts";
import { canEverAllow } from "../engine/tools.ts";
import { sha256 } from "../ledger/chain.ts";
import { handOver } from "../ledger/handovers.ts";
import { renewLeases } from "../ledger/runs.ts";
import { barriers, clipperOf, type Lineage, lineageOf, obstacleOf } from "../ledger/standing.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { Admitter, type LocalAdmitOptions } from "./admitter.ts";
import { Binding, type Bound } from "./binding.ts";
import { dryRun } from "./dry-run.ts";
import { failure } from "./failures.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import { handlingUnder } from "./handling.ts";
import { waitForChange } from "./hold.ts";
import { type JoinOptions, joinChild, joinRun } from "./join.ts";
import type { Level } from "./judged-call.ts";
import { Reports } from "./reports.ts";
import type { Admission, Arrival, GateHandling, Outcome, RunGate, Sighting } from "./run-gate.ts";
import type { Seat } from "./seat.ts";
import { stopSignal } from "./stop-signal.ts";

/** What a gate has that its run does not. */
interface Footing {
  upstream?: JoinOptions["upstream"] | undefined;
  /** The id of a sidecar's visitor's credential, which every admission checks and records. */
  credential?: string;
  /** The name of that credential's run, whose pins all its descendants share. */
  realm?: string | undefined;
  bounds?: readonly Bound[];
  seat?: Seat | undefined;
}

/** A run's gate in this process. */
export class LocalGate implements RunGate {
  readonly run: string;
  readonly id: string;
  readonly reports: Reports;
  seat: Seat | undefined;
  private readonly credential: string | undefined;
  private readonly origin: PolicyOrigin;
  private readonly keeper: Gatekeeper;
  private readonly admitter: Admitter;
  private closer: AbortController | undefined;
  private isClosed = false;
  private stop: Promise<AbortSignal> | undefined;

  private constructor(
    keeper: Gatekeeper,
    lineage: Lineage,
    { upstream, credential, realm, bounds = [], seat }: Footing,
  ) {
    this.run = lineage[0].name;
    this.id = lineage[0].id;
    this.origin = (lineage[0].policy ?? bounds[0]?.policy) as PolicyOrigin;
    this.keeper = keeper;
    this.credential = credential;
    this.seat = seat;
    this.reports = new Reports(keeper, this.id);
    const { id, run, origin } = this;
    const caller = { id, run, origin, upstream: upstream && sha256(upstream.identity), realm, credential };
    this.admitter = new Admitter(keeper, new Binding(keeper, lineage, upstream?.named === false, bounds), caller, this);
  }

  /** Joins the run that has this name now, starting it if there is none, and stays with that run for good. */
  static async join(keeper: Gatekeeper, options: JoinOptions): Promise<LocalGate> {
    const gate = new LocalGate(keeper, await joinRun(keeper, options), { upstream: options.upstream });
    for (const { loaded } of await gate.binding.current()) if (loaded.error) throw loaded.error;
    if (options.hosting?.conversation) return gate;
    const { Seat } = await import("./seat.ts");
    gate.seat = new Seat(gate, options.policy.projects);
    // A proxy starts its server next, which takes long enough for all of this.
    if (options.upstream) setImmediate(() => gate.rehearse());
    else await gate.seat.take();
    return gate;
  }

  /** A gate on a run that has been found already, for a visitor whose credential reaches it. */
  static attend(keeper: Gatekeeper, lineage: Lineage, footing: Footing & { credential: string }): LocalGate {
    return new LocalGate(keeper, lineage, footing);
  }

  get connection(): string | undefined {
    return this.seat?.id;
  }

  admit(call: Call, options: LocalAdmitOptions = {}): Promise<Admission> {
    if (!options.observe) return this.admitter.admit(call, options);
    return import("./observe.ts").then(
      ({ admitObserved }) => admitObserved(this, (seen, more) => this.admitter.admit(seen, more), call, options),
      (error) => ({ decision: failure(error) }),
    );
  }

  /** What a fresh run under the same policies would be told. Nothing is recorded or spent. */
  async check(call: Call): Promise<Decision> {
    return dryRun(await this.binding.policies(), call, this.keeper);
  }

  /** The longest that the policy lets a call wait for a person, in milliseconds. */
  async longestWait(): Promise<number> {
    const loaded = (await this.binding.current())[0]?.loaded;
    return !loaded || loaded.error ? 0 : loaded.policy.data.approvals.wait;
  }

  /** A hold by itself, for a caller that sends its call again if this says that it is worth it. */
  async awaitChange(request: string, longest: number | undefined, signal: AbortSignal): Promise<boolean> {
    const { keeper, binding, credential } = this;
    if ((await keeper.ledger.read((view) => view.get("request", request)?.run)) !== this.id) return true;
    const wait = Math.min(await this.longestWait(), longest ?? Number.POSITIVE_INFINITY);
    return waitForChange(keeper, binding, { request, credential, levels: await binding.current(), wait, signal });
  }

  isFree(server: string | undefined, tool: string, handover?: Handover): Promise<boolean> {
    const look = this.keeper.ledger.transact((tx, now) => {
      const lineage = lineageOf(tx, this.id);
      const free = barriers(lineage, obstacleOf(tx, lineage, now), server, tool).length === 0;
      if (handover) handOver(tx, lineage, tool, handover, now);
      if (free) renewLeases(tx, lineage, now);
      return free;
    });
    return look.catch(() => false);
  }

  refuse(tool: string, problem: string): Promise<Decision> {
    return this.admitter.refuse(tool, problem);
  }

  report(admission: Admission, outcome: Outcome, continuation?: string): void {
    this.reports.add(admission, outcome, continuation);
  }

  conclude(call: string, outcome: Outcome): Promise<void> {
    return this.reports.conclude(call, outcome);
  }

  async sight(server: string | undefined, tools: readonly JsonObject[], complete: boolean): Promise<Sighting[]> {
    return (await this.admitter.openBook()).sight(await this.binding.current(), server, tools, complete);
  }

  handling(server: string | undefined, tool: string, arrival?: Arrival): GateHandling | Promise<GateHandling> {
    const levels = this.binding.ready(arrival);
    if (levels) return handlingUnder(levels, server, tool);
    const loading = this.binding.current().catch((): Level[] => []);
    return loading.then((loaded) => handlingUnder(loaded, server, tool));
  }

  /** Adds a connection to its conversation, or says that it is still there. */
  async sit(connection: string, where: Whereabouts): Promise<void> {
    const [{ sit }, { isRunning }] = await Promise.all([import("../ledger/connections.ts"), import("./process.ts")]);
    await this.keeper.ledger.transact((tx, now) => sit(tx, lineageOf(tx, this.id), connection, where, isRunning, now));
  }

  async leave(connection: string): Promise<void> {
    const { leave } = await import("../ledger/connections.ts");
    await this.keeper.ledger.transact((tx) => leave(tx, lineageOf(tx, this.id), connection));
  }

  async reconnect(): Promise<void> {
    await this.seat?.leave();
  }

  async offers(server: string | undefined, tools: readonly string[]): Promise<boolean[]> {
    // Under a broken policy or store tools stay listed, so that a call can bring back the reason.
    const levels = await this.binding.current().catch((): Level[] => []);
    const lineage = await this.keeper.ledger.read((view) => lineageOf(view, this.id)).catch(() => []);
    return tools.map(
      (tool) =>
        !clipperOf(lineage, server, tool) &&
        levels.every(({ loaded }) => loaded.error || canEverAllow(loaded.policy, server, tool)),
    );
  }

  onChange(listener: () => void): void {
    let levels = this.binding.ready();
    this.listen(async (changed) => {
      const before = levels;
      levels = await this.binding.current();
      if (changed || levels !== before) listener();
    });
  }

  watchForStop(): Promise<AbortSignal> {
    this.stop ??= stopSignal(this.keeper.ledger, this.id, (look) => this.listen(look));
    return this.stop;
  }

  async child(name: string, given?: PolicyOrigin): Promise<LocalGate> {
    const { keeper, id, origin } = this;
    const lineage = await joinChild(keeper, id, { name, policy: given ?? origin, asItIs: !given });
    // The ledger has only the policy of the last to join this run, which may be looser than this gate's.
    const bounds = [...this.binding.bounds, { run: id, policy: origin }];
    return new LocalGate(keeper, lineage, { bounds, seat: this.seat?.share() });
  }

  async close(): Promise<void> {
    const wasOpen = !this.isClosed;
    this.isClosed = true;
    // Without a reason Node would build an error, stack and all.
    this.closer?.abort("closed");
    await Promise.all([this.keeper.outcomes.flush(), this.reports.committing]);
    if (wasOpen) await this.seat?.release();
  }

  /** Does now what the first call would have to, which will also meet any failure. It records nothing. */
  private rehearse(): void {
    const text = "A first call: with names, values and more-or-less plain words. ".repeat(80);
    void Promise.allSettled([this.seat?.take(), this.admitter.openBook(), this.check({ tool: "-", args: { text } })]);
  }

  private get binding(): Binding {
    return this.admitter.binding;
  }

  private listen(listener: (changed: boolean) => Promise<void>): void {
    if (!this.isClosed) this.closing.addEventListener("abort", this.keeper.watcher.listen(listener));
  }

  /** Made when it is first needed, which for most hooks is never. */
  get closing(): AbortSignal {
    if (this.isClosed) return AbortSignal.abort("closed");
    if (!this.closer) {
      this.closer = new AbortController();
      setMaxListeners(0, this.closer.signal);
    }
    return this.closer.signal;
  }
}
