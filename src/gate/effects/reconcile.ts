import { setImmediate as nextTurn } from "node:timers/promises";
import type { JsonObject } from "../../base/json/value.ts";
import { plural } from "../../base/text.ts";
import { Sorter } from "../../ledger/sorter.ts";
import { Admissions, admittedCall, isOfTool, labelOf, type RecordSource } from "./admissions.ts";
import { Comparison } from "./comparison.ts";
import { Findings } from "./findings.ts";
import {
  type AdmissionSide,
  byKey,
  byValues,
  type EffectSide,
  type Group,
  RANK,
  type Result,
  rankOf,
} from "./groups.ts";
import type { Window } from "./pairing.ts";
import { Planner } from "./plan.ts";
import {
  DISAGREEMENTS,
  type Effect,
  type EffectSource,
  FINDINGS,
  type Finding,
  type Matching,
  type Reconciliation,
} from "./shapes.ts";

const MAX_KEPT = 1000;
const EFFECTS_IN_TURN = 1000;
/** A payment sent on Friday may be booked on Monday. */
const DEFAULT_WITHIN = 3 * 86_400_000;
/** How far the other system's clock may be behind. */
const SKEW = 5 * 60_000;
/** A column that only some rows have must show itself in this many. */
const SAMPLE = 10_000;

/**
 * Compares what an outside system says it did with what the gate admitted, one to one. It changes nothing.
 * `onFindings` is given every finding, gravest first, a page at a time.
 */
export async function reconcile(
  source: RecordSource,
  effects: readonly JsonObject[] | EffectSource,
  matching: Matching = {},
  onFindings?: (findings: Finding[]) => Promise<unknown>,
): Promise<Reconciliation> {
  const planner = new Planner(matching);
  const admissions = await Admissions.read(source, matching, (record) => planner.survey(record));
  const pages = typeof effects === "function" ? effects(planner.columns()) : [effects.map((fields) => ({ fields }))];
  let work: Reconciler | undefined;
  try {
    let sample: Effect[] = [];
    const begin = async () => {
      const begun = new Reconciler(planner, sample, matching);
      work = begun;
      await begun.addEffects(sample);
      return begun;
    };
    for await (const page of pages) {
      if (work) await work.addEffects(page);
      else sample = sample.concat(page);
      if (!work && sample.length >= SAMPLE) await begin();
    }
    return await (work ?? (await begin())).finish(admissions, onFindings);
  } finally {
    work?.close();
  }
}

/** Both sides are sorted on disk, so that only those with the same key or values are ever in memory together. */
class Reconciler {
  private readonly matching: Matching;
  private readonly comparison: Comparison;
  private readonly wording: Findings;
  private readonly keyIndex: number;
  private readonly summary: Reconciliation;
  private readonly sides: Sorter;
  private readonly found: Sorter;
  /** How far off the least exact of the file's times may be. */
  private doubt = 0;
  private early = 0;

  constructor(planner: Planner, sample: readonly Effect[], matching: Matching) {
    const { tools, compared } = planner.plan(sample.map(({ fields }) => fields));
    const counts = Object.fromEntries(FINDINGS.map((kind) => [kind, 0])) as Reconciliation["counts"];
    const tallies = { effects: 0, skipped: 0, admissions: 0, retries: 0, matched: 0 };
    this.summary = { ok: true, tools, compared, ...tallies, counts, notes: [], findings: [] };
    this.matching = matching;
    this.comparison = new Comparison(compared, planner.conditions, matching);
    this.wording = new Findings(compared, matching.time);
    this.keyIndex = compared.findIndex(({ as }) => as === "key");
    this.sides = new Sorter();
    this.found = new Sorter();
  }

  async addEffects(effects: readonly Effect[]): Promise<void> {
    const { summary, comparison } = this;
    for (const [index, effect] of effects.entries()) {
      // A long list must not hold up the admissions of the same process.
      if (index % EFFECTS_IN_TURN === 0) await nextTurn();
      if (!comparison.isEffect(effect)) {
        summary.skipped++;
        continue;
      }
      const row = ++summary.effects + summary.skipped;
      const { given, forms, at, doubt } = comparison.ofEffect(effect, row);
      this.doubt = Math.max(this.doubt, doubt);
      this.add({ given, forms, at, row, line: effect.line });
    }
  }

  async finish(
    admissions: Admissions,
    onFindings?: (findings: Finding[]) => Promise<unknown>,
  ): Promise<Reconciliation> {
    const { summary, matching } = this;
    const { time, within = DEFAULT_WITHIN } = matching;
    const window = time === undefined ? undefined : { before: this.doubt + SKEW, after: this.doubt + within };
    await this.addAdmissions(admissions, window?.after ?? 0);
    const match = this.keyIndex < 0 ? byValues : byKey;
    const always: Window = { before: Number.MAX_SAFE_INTEGER, after: Number.MAX_SAFE_INTEGER };
    for await (const groups of this.groups()) {
      for (const group of groups) for (const result of match(group, window ?? always)) this.count(result);
    }
    for await (const page of this.found.sorted()) {
      const findings = page.map(([, finding]): Finding => JSON.parse(finding));
      summary.findings.push(...findings.slice(0, MAX_KEPT - summary.findings.length));
      if (onFindings) await onFindings(findings);
      else if (summary.findings.length === MAX_KEPT) break;
    }
    return { ...summary, ok: DISAGREEMENTS.every((kind) => summary.counts[kind] === 0), notes: this.notes(admissions) };
  }

  close(): void {
    this.sides.close();
    this.found.close();
  }

  /** Those from up to `lead` before the period may account for its first effects, and need have none. */
  private addAdmissions(admissions: Admissions, lead: number): Promise<void> {
    const { summary, matching } = this;
    const since = matching.since?.getTime() ?? Number.NEGATIVE_INFINITY;
    const until = matching.until?.getTime() ?? Number.POSITIVE_INFINITY;
    const tools = new Set(summary.tools);
    return admissions.each(
      (outcome) => outcome !== "not_sent",
      (record, outcome) => {
        const at = Date.parse(record.at);
        const isMeant = matching.tool === undefined ? tools.has(labelOf(record)) : isOfTool(record, matching.tool);
        if (!isMeant || at < since - lead || at >= until) return;
        const call = admittedCall(record, outcome);
        const { given, forms, obstacle } = this.comparison.ofAdmission(record.args);
        const admission = { given, forms, at, call, rank: at < since ? RANK.early : rankOf(call) };
        if (at >= since) summary.admissions++;
        if (!obstacle) this.add(admission);
        else if (at >= since) this.count({ kind: "uncomparable", admission }, obstacle);
      },
    );
  }

  private add(side: AdmissionSide | EffectSide): void {
    this.sides.add(JSON.stringify(side.forms[this.keyIndex] ?? side.forms), JSON.stringify(side));
  }

  private async *groups(): AsyncGenerator<Group[]> {
    let open: (Group & { name: string }) | undefined;
    const inOrder = ({ admissions, effects }: Group): Group => ({
      admissions: admissions.sort((a, b) => a.at - b.at || a.call.seq - b.call.seq),
      effects: effects.sort((a, b) => a.at - b.at || a.row - b.row),
    });
    for await (const page of this.sides.sorted()) {
      const whole: Group[] = [];
      for (const [name, text] of page) {
        if (open && open.name !== name) whole.push(inOrder(open));
        if (open?.name !== name) open = { name, admissions: [], effects: [] };
        const side: AdmissionSide | EffectSide = JSON.parse(text);
        if ("call" in side) open.admissions.push(side);
        else open.effects.push(side);
      }
      yield whole;
    }
    if (open) yield [inOrder(open)];
  }

  private count(result: Result, obstacle?: string): void {
    const { summary } = this;
    const { kind, admission, effect } = result;
    if (admission && effect && kind !== "duplicate" && kind !== "different") summary.matched++;
    if (kind === "retry") summary.retries++;
    else if (kind === "early") this.early++;
    else if (kind !== "matched") {
      summary.counts[kind]++;
      const place = effect ? [effect.row] : [admission?.at, admission?.call.seq];
      const order = [FINDINGS.indexOf(kind), ...place].map((part) => String(part).padStart(14)).join("");
      this.found.add(order, JSON.stringify(this.wording.of({ ...result, kind }, obstacle)));
    }
  }

  private notes({ pruned }: Admissions): string[] {
    const { counts, admissions } = this.summary;
    const { since, until } = this.matching;
    return [
      admissions === 0 && "There is no admission to compare. Check --tool, --run, the period and which ledger this is.",
      pruned && counts.unadmitted > 0 && "Older records have been pruned, so their effects show as unadmitted.",
      counts.uncomparable > 0 &&
        counts.unadmitted > 0 &&
        "An unadmitted effect may be that of an uncomparable admission.",
      counts.no_effect > 0 && !since && !until && "If the file covers only a period, give it with --since and --until.",
      this.early > 0 && `Admissions from just before --since account for ${plural(this.early, "effect")}.`,
    ].filter((note) => note !== false);
  }
}
