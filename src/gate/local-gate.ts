import { setMaxListeners } from "node:events";
import type { Call } from "../base/call.ts";
import type { Handover, Whereabouts } from "../base/conversation.ts";
import { type Decision, decide, denial } from "../base/decision.ts";
import type { JsonObject } from "../base/json/value.ts";
import type { Facts } from "../engine/check.ts";
import type { DiskFacts, DiskNeeds } from "../engine/paths/facts.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { canEverAllow } from "../engine/tools.ts";
import type { Settlement } from "../ledger/admission.ts";
import { concludeAttempts, findAttempt } from "../ledger/attempts.ts";
import { sha256 } from "../ledger/chain.ts";
import { openContinuation } from "../ledger/continuations.ts";
import { lapseOf } from "../ledger/credentials.ts";
import { TOGETHER } from "../ledger/halt.ts";
import { handOver } from "../ledger/handovers.ts";
import { pause } from "../ledger/pause.ts";
import { renewLeases } from "../ledger/runs.ts";
import { barriers, clipperOf, type Lineage, lineageOf, obstacleOf } from "../ledger/standing.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { abridgeText } from "./abridge.ts";
import { beginHold, type HoldTerms } from "./begin-hold.ts";
import { Binding, type Bound } from "./binding.ts";
import { gatherDisk } from "./disk.ts";
import { dryRun } from "./dry-run.ts";
import { cannotJudge, failure, isStoreFailure } from "./failures.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import { handlingUnder, isPinning } from "./handling.ts";
import { waitForChange } from "./hold.ts";
import { type JoinOptions, joinChild, joinRun } from "./join.ts";
import { JudgedCall, type Level } from "./judged-call.ts";
import type { PinBook } from "./pin-book.ts";
import type { Admission, Arrival, GateHandling, ObservedOptions, Outcome, RunGate, Sighting } from "./run-gate.ts";
import type { Seat } from "./seat.ts";
import { stopSignal } from "./stop-signal.ts";

export type { JoinOptions };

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

export interface LocalAdmitOptions extends ObservedOptions {
  /** A sidecar's visitor's connection. */
  connection?: string | undefined;
  /** Answers for another disk than this machine's. */
  readDisk?: ((needs: DiskNeeds) => DiskFacts | undefined) | undefined;
  /** Asked just before the commit. If it says no, nothing is recorded or spent. */
  isWanted?: (() => boolean) | undefined;
}

/** The one `admit`: gathers facts, asks the engine, and settles in the ledger. */
export class LocalGate implements RunGate {
  readonly run: string;
  readonly id: string;
  private readonly credential: string | undefined;
  private readonly realm: string | undefined;
  private readonly origin: PolicyOrigin;
  private readonly keeper: Gatekeeper;
  private binding: Binding;
  private readonly upstream: string | undefined;
  private closer: AbortController | undefined;
  private isClosed = false;
  private readonly disk = (needs: DiskNeeds) => gatherDisk(needs, { stateFolder: this.keeper.home });
  private stop: Promise<AbortSignal> | undefined;
  private seat: Seat | undefined;
  private book: PinBook | undefined;
  /** Reports that are being committed, and that the next call must see. */
  private reporting: Promise<void> | undefined;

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
    this.realm = realm;
    this.seat = seat;
    this.binding = new Binding(keeper, lineage, upstream?.named === false, bounds);
    this.upstream = upstream && sha256(upstream.identity);
  }

  /** Joins the run that has this name now, starting it if there is none, and stays with that run for good. */
  static async join(keeper: Gatekeeper, options: JoinOptions): Promise<LocalGate> {
    const gate = new LocalGate(keeper, await joinRun(keeper, options), { upstream: options.upstream });
    for (const { loaded } of await gate.binding.current()) if (loaded.error) throw loaded.error;
    if (options.hosting?.conversation) return gate;
    const { Seat } = await import("./seat.ts");
    gate.seat = new Seat(gate, options.policy.projects);
    await gate.seat.take();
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
    if (!options.observe) return this.admitAsGiven(call, options);
    return import("./observe.ts").then(
      ({ admitObserved }) => admitObserved(this, (seen, more) => this.admitAsGiven(seen, more), call, options),
      (error) => ({ decision: failure(error) }),
    );
  }

  private async admitAsGiven(call: Call, options: LocalAdmitOptions): Promise<Admission> {
    try {
      const { ledger } = this.keeper;
      const arrivedAt = options.arrival ? ledger.timeOf(options.arrival.at) : ledger.clock();
      if (this.reporting) await this.reporting;
      let hold: HoldTerms | undefined;
      for (;;) {
        while (this.seat?.isTaken === false) await this.seat.take();
        const { binding, id: run, upstream, credential } = this;
        const levels = binding.ready(hold ? undefined : options.arrival) ?? (await binding.current());
        const { listed } = options;
        const pinned =
          listed === undefined || call.builtIn || !levels.some(isPinning)
            ? undefined
            : (this.book?.recall(call.server, call.tool, listed) ??
              (await (await this.openBook()).lookUp(call.server, call.tool, listed)));
        const judged = new JudgedCall(call, levels, {
          run,
          inherited: binding.inherited,
          upstream,
          credential,
          arrivedAt,
          pinned,
          continuation: options.continuation,
          echo: options.echo,
          observation: options.observation,
          conversation: options.conversation,
          connection: this.connection ?? options.connection,
          unreported: options.unreported,
        });
        if (options.readDisk) judged.callersDisk = true;
        judged.conclude(options.readDisk ?? this.disk, judged.needsHosts ? await this.lookUp(judged) : undefined);
        if (options.isWanted?.() === false) return { decision: failure("it was withdrawn") };
        const settlement = await this.keeper.settle(judged);
        if (!settlement) {
          this.book?.forget(call.tool);
          this.binding = await binding.renewed();
          continue;
        }
        const { request } = settlement.decision;
        if (settlement.counted) await pause(TOGETHER + 2);
        if (settlement.decision.verdict === "allow") (settlement as Admission).handling = judged.handling;
        if (request === undefined) return settlement;
        if (settlement.opened) {
          const sections = levels.flatMap(({ loaded }) => (loaded.error ? [] : loaded.policy.data.notify));
          this.keeper.announce({ run: this.run, request: settlement.opened, shown: judged.shown, sections });
        }

        hold ??= beginHold(settlement.decision, judged.limits?.approvals.wait ?? 0, options, this.closing);
        const wait = hold ? hold.until - performance.now() : 0;
        if (!hold || wait <= 0) return settlement;
        options.onWait?.();
        const isNews = await waitForChange(this.keeper, binding, {
          request,
          credential,
          levels,
          wait,
          signal: hold.signal,
        });
        if (!isNews || (await options.mayResume?.()) === false) return settlement;
      }
    } catch (error) {
      return { decision: isStoreFailure(error) ? failure(error) : await this.refuse(call.tool, cannotJudge(error)) };
    }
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

  async refuse(tool: string, problem: string): Promise<Decision> {
    try {
      const arrivedAt = this.keeper.ledger.clock();
      const judged = new JudgedCall({ tool, args: {} }, [], { run: this.id, credential: this.credential, arrivedAt });
      judged.findings.push(denial("bad_request", "tool", abridgeText(maskText(problem))));
      return (await this.keeper.settle(judged))?.decision ?? decide(judged.findings);
    } catch (error) {
      return failure(error);
    }
  }

  report(admission: Admission, outcome: Outcome, continuation?: string): void {
    const { seq, credit, awaited } = admission as Partial<Settlement>;
    if (seq === undefined) return;
    this.keeper.outcomes.add(this.id, seq, outcome);
    if (!awaited && (!credit || continuation === undefined)) return;
    const committing = this.keeper.ledger.transact((tx, now) => {
      if (awaited) concludeAttempts(tx, this.id, [{ seq, outcome }]);
      if (credit && continuation !== undefined) openContinuation(tx, this.id, seq, credit, continuation, now);
    });
    // If this fails, no milestone is reached, and a retry is judged as a new call.
    const reporting = Promise.allSettled([this.reporting, committing]).then(() => {
      if (this.reporting === reporting) this.reporting = undefined;
    });
    this.reporting = reporting;
  }

  async conclude(call: string, outcome: Outcome): Promise<void> {
    const seq = await this.keeper.ledger.read((view) => findAttempt(view, this.id, call)).catch(() => undefined);
    this.report({ decision: decide([]), seq, awaited: true }, outcome);
    await this.reporting;
  }

  async sight(server: string | undefined, tools: readonly JsonObject[], complete: boolean): Promise<Sighting[]> {
    return (await this.openBook()).sight(await this.binding.current(), server, tools, complete);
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
    await Promise.all([this.keeper.outcomes.flush(), this.reporting]);
    if (wasOpen) await this.seat?.release();
  }

  private async openBook(): Promise<PinBook> {
    const { PinBook } = await import("./pin-book.ts");
    const { id, run, origin, upstream, realm } = this;
    this.book ??= new PinBook(this.keeper.ledger, { id, run, origin, upstream, realm });
    return this.book;
  }

  private listen(listener: (changed: boolean) => Promise<void>): void {
    if (!this.isClosed) this.closing.addEventListener("abort", this.keeper.watcher.listen(listener));
  }

  /** Made when it is first needed, which for most hooks is never. */
  private get closing(): AbortSignal {
    if (this.isClosed) return AbortSignal.abort("closed");
    if (!this.closer) {
      this.closer = new AbortController();
      setMaxListeners(0, this.closer.signal);
    }
    return this.closer.signal;
  }

  private async lookUp(judged: JudgedCall): Promise<Facts["hosts"]> {
    const { server, tool } = judged.shown;
    judged.barredEarlier = await this.keeper.ledger.read((view, now) => {
      const lineage = lineageOf(view, this.id);
      const lapse = this.credential === undefined ? undefined : lapseOf(view, this.credential, now);
      return barriers(lineage, obstacleOf(view, lineage, now), server, tool).concat(lapse ?? []);
    });
    return judged.lookUp(this.keeper.resolver);
  }
}
