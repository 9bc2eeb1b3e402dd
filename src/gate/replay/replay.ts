import { BUILT_IN, type Finding, toViolation, type Verdict, type Violation } from "../../base/decision.ts";
import type { Json, JsonObject } from "../../base/json/value.ts";
import { enforcedVerdict } from "../../ledger/admission.ts";
import { overspending, spend } from "../../ledger/budgets.ts";
import type { LedgerRecord } from "../../ledger/record.ts";
import type { Spending, Tx } from "../../ledger/tables.ts";
import type { Policy } from "../../policy/policy.ts";
import { Examination, type Examined, type World } from "../history/examine.ts";
import { isOfAddress, isOfTheMoment } from "../history/objections.ts";
import { callOf, type Gap, type History, type PastDecision, verdictOf, withStandIns } from "../history/past-call.ts";
import { type Blind, Gaps } from "./gaps.ts";
import { surveyedTogether } from "./together.ts";

const AT_A_TIME = 500;
const MAX_REQUESTS = 100_000;

/** Why a decision cannot be judged: a gap in its record, a name's addresses, earlier calls, or a pinned schema. */
export type Doubt = Gap | "dns" | "history" | "pin";

interface Replayed extends Pick<PastDecision, "at" | "run" | "seq" | "server" | "tool"> {
  args: Json;
  before: Verdict;
}

export interface Changed extends Replayed {
  kind: "changed";
  after: Verdict;
  /** What the new policy objects to, or what it no longer does if it allows the call. */
  violations: Violation[];
}

export interface Unjudged extends Replayed {
  kind: "unjudged";
  why: Doubt;
  field: string;
}

export interface Totals {
  decisions: number;
  same: number;
  changed: number;
  unjudged: number;
  /** Settled by a run's state, a pin, a flow or an earlier record, and not by what the policy says of the call. */
  skipped: number;
}

export interface ReplayOptions {
  /** The new policy, with `$PROJECT` as it stood for that run. */
  policyFor(run: string | undefined): Policy | Promise<Policy>;
  world: World;
}

interface Begun {
  record: PastDecision;
  blind: Blind | undefined;
  examination: Examination;
}

/** Judges past decisions again. It writes nothing, and its memory does not grow with the records. */
export class Replay {
  readonly totals: Totals = { decisions: 0, same: 0, changed: 0, unjudged: 0, skipped: 0 };
  private readonly options: ReplayOptions;
  private readonly gaps = new WeakMap<Policy, Gaps>();
  private readonly askedByState = new Set<string>();
  private readonly budgets = budgetsInMemory();

  constructor(options: ReplayOptions) {
    this.options = options;
  }

  /** The decisions that would change or cannot be judged, a page at a time. */
  async *of(history: History): AsyncGenerator<(Changed | Unjudged)[]> {
    for await (const page of history()) {
      for (let at = 0; at < page.length; at += AT_A_TIME) yield await this.judge(page.slice(at, at + AT_A_TIME));
    }
  }

  private async judge(records: readonly LedgerRecord[]): Promise<(Changed | Unjudged)[]> {
    const { totals, options } = this;
    const begun: Begun[] = [];
    for (const record of records) {
      if (record.kind !== "decision") continue;
      totals.decisions++;
      if (record.continues !== undefined || this.isOfState(record)) totals.skipped++;
      else begun.push(this.begin(record, await options.policyFor(record.run)));
    }
    const needs = begun.flatMap(({ examination }) => examination.inspection.needs.disk ?? []);
    const world = { ...options.world, readDisk: surveyedTogether(needs, options.world.readDisk) };
    return begun.flatMap((each) => {
      const result = this.compare(each, world);
      totals[result?.kind ?? "same"]++;
      return result ?? [];
    });
  }

  private begin(record: PastDecision, policy: Policy): Begun {
    const call = callOf(record);
    const gaps = this.gaps.get(policy) ?? new Gaps(policy);
    this.gaps.set(policy, gaps);
    const examination = new Examination(policy, { ...call, args: withStandIns(call.args) as JsonObject });
    return { record, blind: gaps.in(call, record), examination };
  }

  private compare({ record, blind, examination }: Begun, world: World): Changed | Unjudged | undefined {
    const examined = examination.finish(world);
    // A tool that is denied is denied whatever was cut from its arguments.
    const isToolDenied = blind?.field !== "tool" && examined.findings.some(({ code }) => code === "purpose_exceeded");
    const doubt = blind ? { why: blind.gap, field: blind.field } : this.doubtAbout(record, examined);
    const { at, run, seq, server, tool } = record;
    const replayed = { at, run, seq, server, tool, args: record.args, before: verdictOf(record) };
    if (doubt && !isToolDenied) return { kind: "unjudged", ...replayed, ...doubt };
    const findings = blind
      ? examined.findings.filter(({ field }) => field === "tool")
      : [...examined.findings, ...this.charge(record, examined)];
    const after = enforcedVerdict(findings);
    if (after === replayed.before) return undefined;
    const decisive = findings.filter(({ action }) => action === after).map(toViolation);
    return { kind: "changed", ...replayed, after, violations: after === "allow" ? record.violations : decisive };
  }

  /** The record of an approved call has no violations: those of its request say why it asked. */
  private isOfState({ violations, request, grant }: PastDecision): boolean {
    const { askedByState } = this;
    if (!violations.some(isOfTheMoment)) return askedByState.has(request ?? grant ?? "");
    if (request !== undefined) askedByState.add(request);
    if (askedByState.size > MAX_REQUESTS) askedByState.delete(askedByState.values().next().value as string);
    return true;
  }

  private doubtAbout({ violations }: PastDecision, examined: Examined): Pick<Unjudged, "why" | "field"> | undefined {
    const { findings, needsEarlier, inspection } = examined;
    if (enforcedVerdict(findings) === "deny") return undefined;
    const isAssumed = inspection.needs.hosts?.some((name) => !this.options.world.hosts?.has(name));
    const byAddress = violations.find(isOfAddress);
    if (isAssumed && byAddress) return { why: "dns", field: byAddress.field };
    const bySchema = violations.find(({ code, rule }) => code === "argument_invalid" && rule === BUILT_IN);
    if (bySchema) return { why: "pin", field: bySchema.field };
    return needsEarlier?.[0] && { why: "history", field: needsEarlier[0].field };
  }

  /** Budgets start empty, and run by the records' clock. A request's own record pays nothing: the call after it does. */
  private charge({ at, chain, verdict }: PastDecision, { charges, findings }: Examined): Finding[] {
    if (charges.length === 0) return [];
    const now = Date.parse(at);
    const owed = charges.map((charge) => ({ ...charge, run: chain, observed: false }));
    const over = owed.flatMap((charge) => overspending(this.budgets, charge, now) ?? []);
    const after = enforcedVerdict([...findings, ...over]);
    const runs = after === "allow" ? verdict !== "ask" : after === "ask" && verdict === "allow";
    if (runs) for (const charge of owed) spend(this.budgets, charge, now);
    return over;
  }
}

/** As much of a transaction as the budget rules use. */
function budgetsInMemory(): Tx {
  const rows = new Map<string, Spending>();
  const tx = {
    get: (_table: "spending", key: string) => rows.get(key),
    put: (_table: "spending", key: string, spending: Spending) => rows.set(key, spending),
    sync() {},
  };
  return tx as unknown as Tx;
}
