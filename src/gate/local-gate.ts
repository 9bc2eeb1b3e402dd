import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "../base/call.ts";
import { type Decision, decide, denial } from "../base/decision.ts";
import type { Facts } from "../engine/check.ts";
import type { DiskFacts, DiskNeeds } from "../engine/paths/facts.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { canEverAllow } from "../engine/tools.ts";
import type { Settlement } from "../ledger/admission.ts";
import { sha256 } from "../ledger/chain.ts";
import { openContinuation } from "../ledger/continuations.ts";
import { TOGETHER } from "../ledger/halt.ts";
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
import { waitForChange } from "./hold.ts";
import { type JoinOptions, joinChild, joinRun } from "./join.ts";
import { JudgedCall, type Level } from "./judged-call.ts";
import type { Admission, AdmitOptions, Outcome, RunGate } from "./run-gate.ts";
import { stopSignal } from "./stop-signal.ts";

export type { JoinOptions };

/** What a gate has that its run does not. */
interface Footing {
  upstream?: JoinOptions["upstream"] | undefined;
  /** The id of a sidecar's visitor's credential, which every admission checks and records. */
  credential?: string;
  bounds?: readonly Bound[];
}

export interface LocalAdmitOptions extends AdmitOptions {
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
  private readonly origin: PolicyOrigin;
  private readonly keeper: Gatekeeper;
  private binding: Binding;
  private readonly upstream: string | undefined;
  private readonly closing = new AbortController();
  private readonly disk = (needs: DiskNeeds) => gatherDisk(needs, { stateFolder: this.keeper.home });
  private stop: Promise<AbortSignal> | undefined;
  private openingContinuation: Promise<unknown> | undefined;

  private constructor(keeper: Gatekeeper, lineage: Lineage, { upstream, credential, bounds = [] }: Footing) {
    this.run = lineage[0].name;
    this.id = lineage[0].id;
    this.origin = (lineage[0].policy ?? bounds[0]?.policy) as PolicyOrigin;
    this.keeper = keeper;
    this.credential = credential;
    this.binding = new Binding(keeper, lineage, upstream?.named === false, bounds);
    this.upstream = upstream && sha256(upstream.identity);
    setMaxListeners(0, this.closing.signal);
  }

  /** Joins the run that has this name now, starting it if there is none, and stays with that run for good. */
  static async join(keeper: Gatekeeper, options: JoinOptions): Promise<LocalGate> {
    const gate = new LocalGate(keeper, await joinRun(keeper, options), { upstream: options.upstream });
    for (const { loaded } of await gate.binding.current()) if (loaded.error) throw loaded.error;
    return gate;
  }

  /** A gate on a run that has been found already, for a visitor whose credential reaches it. */
  static attend(keeper: Gatekeeper, lineage: Lineage, footing: Footing & { credential: string }): LocalGate {
    return new LocalGate(keeper, lineage, footing);
  }

  async admit(call: Call, options: LocalAdmitOptions = {}): Promise<Admission> {
    try {
      const { continuation } = options;
      const arrivedAt = options.arrival?.at ?? this.keeper.ledger.clock();
      if (continuation !== undefined) await this.openingContinuation;
      let hold: HoldTerms | undefined;
      for (;;) {
        const { binding, id: run, upstream, credential } = this;
        const levels = binding.ready(hold ? undefined : options.arrival) ?? (await binding.current());
        const judged = new JudgedCall(call, levels, {
          run,
          inherited: binding.inherited,
          upstream,
          credential,
          arrivedAt,
          continuation,
          echo: options.echo,
        });
        if (options.readDisk) judged.callersDisk = true;
        judged.conclude(options.readDisk ?? this.disk, judged.needsHosts ? await this.lookUp(judged) : undefined);
        if (options.isWanted?.() === false) return { decision: failure("it was withdrawn") };
        const settlement = await this.keeper.settle(judged);
        if (!settlement) {
          this.binding = await binding.renewed();
          continue;
        }
        const { request } = settlement.decision;
        if (settlement.counted) await sleep(TOGETHER + 2);
        if (request === undefined) return settlement;
        if (settlement.opened) {
          const sections = levels.flatMap(({ loaded }) => (loaded.error ? [] : loaded.policy.data.notify));
          this.keeper.announce({ run: this.run, request: settlement.opened, shown: judged.shown, sections });
        }

        hold ??= beginHold(settlement.decision, judged.limits?.approvals.wait ?? 0, options, this.closing.signal);
        const wait = hold ? hold.until - performance.now() : 0;
        if (!hold || wait <= 0) return settlement;
        if (!(await waitForChange(this.keeper, binding, { request, credential, levels, wait, signal: hold.signal })))
          return settlement;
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

  isFree(server: string | undefined, tool: string): Promise<boolean> {
    const look = this.keeper.ledger.transact((tx, now) => {
      const lineage = lineageOf(tx, this.id);
      const free = barriers(lineage, obstacleOf(tx, lineage, now), server, tool).length === 0;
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
    const { seq, credit } = admission as Partial<Settlement>;
    if (seq === undefined) return;
    this.keeper.outcomes.add(this.id, seq, outcome);
    if (!credit || continuation === undefined) return;
    const opening = this.keeper.ledger.transact((tx, now) =>
      openContinuation(tx, this.id, seq, credit, continuation, now),
    );
    // If this fails, the retry is judged as a new call.
    this.openingContinuation = Promise.allSettled([this.openingContinuation, opening]).then(() => {});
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
    return new LocalGate(keeper, lineage, { bounds: [...this.binding.bounds, { run: id, policy: origin }] });
  }

  async close(): Promise<void> {
    // Without a reason Node would build an error, stack and all.
    this.closing.abort("closed");
    await this.keeper.outcomes.flush();
  }

  private listen(listener: (changed: boolean) => Promise<void>): void {
    if (!this.closing.signal.aborted)
      this.closing.signal.addEventListener("abort", this.keeper.watcher.listen(listener));
  }

  private async lookUp(judged: JudgedCall): Promise<Facts["hosts"]> {
    const { server, tool } = judged.shown;
    judged.barredEarlier = await this.keeper.ledger.read((view, now) => {
      const lineage = lineageOf(view, this.id);
      return barriers(lineage, obstacleOf(view, lineage, now), server, tool);
    });
    return judged.lookUp(this.keeper.resolver);
  }
}
