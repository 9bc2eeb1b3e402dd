import type { Call } from "../base/call.ts";
import { type Decision, decide, denial } from "../base/decision.ts";
import type { Facts } from "../engine/check.ts";
import type { DiskFacts, DiskNeeds } from "../engine/paths/facts.ts";
import { lapseOf } from "../ledger/credentials.ts";
import { TOGETHER } from "../ledger/halt.ts";
import { barriers, lineageOf, obstacleOf } from "../ledger/standing.ts";
import { sleep } from "../ledger/timers.ts";
import { maskAndAbridge } from "./abridge.ts";
import { beginHold, type HoldTerms } from "./begin-hold.ts";
import type { Binding } from "./binding.ts";
import { gatherDisk } from "./disk.ts";
import { cannotJudge, failure, isStoreFailure } from "./failures.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import { isPinning } from "./handling.ts";
import { waitForChange } from "./hold.ts";
import { JudgedCall } from "./judged-call.ts";
import type { Holder, PinBook } from "./pin-book.ts";
import type { Reports } from "./reports.ts";
import type { Admission, ObservedOptions } from "./run-gate.ts";
import type { Seat } from "./seat.ts";

export interface LocalAdmitOptions extends ObservedOptions {
  /** A sidecar's visitor's connection. */
  connection?: string | undefined;
  /** Answers for another disk than this machine's. */
  readDisk?: ((needs: DiskNeeds) => DiskFacts | undefined) | undefined;
  /** Asked just before the commit. If it says no, nothing is recorded or spent. */
  isWanted?: (() => boolean) | undefined;
}

/** Whose calls these are. */
interface Caller extends Holder {
  credential: string | undefined;
}

/** What an admission needs of its gate, as that stands each time the call is judged. */
interface Surroundings {
  readonly reports: Reports;
  readonly seat: Seat | undefined;
  readonly closing: AbortSignal;
}

/** The one `admit`: gathers facts, asks the engine, settles in the ledger, and waits for a person. */
export class Admitter {
  /** Replaced when an ancestor turns out to have come under another policy. */
  binding: Binding;
  private readonly keeper: Gatekeeper;
  private readonly caller: Caller;
  private readonly gate: Surroundings;
  private readonly disk = (needs: DiskNeeds) => gatherDisk(needs, { stateFolder: this.keeper.home });
  private book: PinBook | undefined;

  constructor(keeper: Gatekeeper, binding: Binding, caller: Caller, gate: Surroundings) {
    this.keeper = keeper;
    this.binding = binding;
    this.caller = caller;
    this.gate = gate;
  }

  async admit(call: Call, options: LocalAdmitOptions): Promise<Admission> {
    try {
      const { gate } = this;
      const { ledger } = this.keeper;
      const arrivedAt = options.arrival ? ledger.timeOf(options.arrival.at) : ledger.clock();
      if (gate.reports.committing) await gate.reports.committing;
      let hold: HoldTerms | undefined;
      for (;;) {
        while (gate.seat?.isTaken === false) await gate.seat.take();
        const { binding } = this;
        const { id: run, upstream, credential } = this.caller;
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
          connection: gate.seat?.id ?? options.connection,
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
        if (settlement.counted) await sleep(TOGETHER + 2);
        if (settlement.decision.verdict === "allow") (settlement as Admission).handling = judged.handling;
        if (request === undefined) return settlement;
        if (settlement.opened) {
          const sections = levels.flatMap(({ loaded }) => (loaded.error ? [] : loaded.policy.data.notify));
          this.keeper.announce({ run: this.caller.run, request: settlement.opened, shown: judged.shown, sections });
        }

        hold ??= beginHold(settlement.decision, judged.limits?.approvals.wait ?? 0, options, gate.closing);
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

  async refuse(tool: string, problem: string): Promise<Decision> {
    try {
      const { id: run, credential } = this.caller;
      const arrivedAt = this.keeper.ledger.clock();
      const judged = new JudgedCall({ tool, args: {} }, [], { run, credential, arrivedAt });
      judged.findings.push(denial("bad_request", "tool", maskAndAbridge(problem)));
      return (await this.keeper.settle(judged))?.decision ?? decide(judged.findings);
    } catch (error) {
      return failure(error);
    }
  }

  async openBook(): Promise<PinBook> {
    const { PinBook } = await import("./pin-book.ts");
    this.book ??= new PinBook(this.keeper.ledger, this.caller);
    return this.book;
  }

  /** Asks DNS only once the ledger has said whether the run may act at all. */
  private async lookUp(judged: JudgedCall): Promise<Facts["hosts"]> {
    const { id, credential } = this.caller;
    const { server, tool } = judged.shown;
    judged.barredEarlier = await this.keeper.ledger.read((view, now) => {
      const lineage = lineageOf(view, id);
      const lapse = credential === undefined ? undefined : lapseOf(view, credential, now);
      return barriers(lineage, obstacleOf(view, lineage, now), server, tool).concat(lapse ?? []);
    });
    return judged.lookUp(this.keeper.resolver);
  }
}
