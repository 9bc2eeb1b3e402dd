import { gistOf } from "../../base/json/leaves.ts";
import { plural, visible } from "../../base/text.ts";
import { standingOf } from "../../gate/effects/findings.ts";
import { effectsIn } from "../../gate/effects/read.ts";
import { reconcile as compare } from "../../gate/effects/reconcile.ts";
import {
  type AdmittedCall,
  DISAGREEMENTS,
  FINDINGS,
  type Finding,
  type Matching,
  type Reconciliation,
  type Scope,
} from "../../gate/effects/shapes.ts";
import { unknownOutcomes } from "../../gate/effects/unknown.ts";
import { dated, type Undated } from "../ledger-time.ts";
import { operate } from "../operate.ts";
import { jsonLine, paint, print, printPaced, toolLabel } from "../output.ts";

const SHOWN_OF_A_VALUE = 80;
const NONE_UNKNOWN = { calls: [], total: 0, spending: 0, unreported: { total: 0, spending: 0 } };

function callLine(call: AdmittedCall): string {
  const { at, run, seq, approvedBy, spent = {} } = call;
  const used = [
    ...(approvedBy === undefined ? [] : [`approved by ${approvedBy}`]),
    ...Object.entries(spent).map(([budget, amount]) => `spent ${amount} of ${budget}`),
  ];
  return `${paint("dim", at)}  ${visible(run)} #${seq}  ${toolLabel(call)}${used.length > 0 ? visible(` (${used.join(", ")})`) : ""}`;
}

export async function outcomes({ json, ...query }: Undated<Scope> & { limit?: number; json?: boolean }): Promise<void> {
  const { calls, total, spending, unreported } = await operate(
    (operator) => unknownOutcomes(operator, dated(query)),
    query.run === undefined ? () => NONE_UNKNOWN : undefined,
  );
  const summary = [
    total === 0
      ? "No admission has an unknown outcome."
      : `${plural(total, "admission")} with no known outcome; ${spending} spent an approval or a budget.`,
    calls.length < total && `${calls.length} are shown. --limit shows more.`,
    unreported.total > 0 &&
      `Not counted: ${unreported.total} through hooks, which report none; ${unreported.spending} spent an approval or a budget.`,
  ].filter((line) => line !== false);
  if (json) {
    print(...calls.map(jsonLine));
    if (summary.length > 1) console.error(summary.join("\n"));
    return;
  }
  print(
    ...calls.map((call) => `${callLine(call)}  ${visible(gistOf(call.args, []))}\n    It ${standingOf(call)}.`),
    ...summary,
  );
}

function valuesLine(values: Record<string, string>): string {
  const short = (value: string) => (value.length > SHOWN_OF_A_VALUE ? `${value.slice(0, SHOWN_OF_A_VALUE)}…` : value);
  return visible(
    Object.entries(values)
      .map(([name, value]) => `${name} \`${short(value)}\``)
      .join(", "),
  );
}

function describe({ kind, message, effect, admission }: Finding): string {
  const colour = DISAGREEMENTS.some((each) => each === kind) ? "red" : "green";
  return [
    `${paint(colour, kind)}  ${visible(message)}`,
    effect && `    ${effect.line ? `line ${effect.line}` : `row ${effect.row}`}  ${valuesLine(effect.values)}`,
    admission && `    ${callLine(admission)}  ${valuesLine(admission.values)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function summaryOf(result: Reconciliation): string[] {
  const { ok, tools, compared, effects, skipped, admissions, retries, matched, counts, notes } = result;
  const pairs = compared.map(({ field, column, as }) => `${field === column ? field : `${field}=${column}`} (${as})`);
  const found = FINDINGS.filter((kind) => counts[kind] > 0).map((kind) => `, ${counts[kind]} ${kind}`);
  const sides =
    `${plural(effects, "effect")}${skipped > 0 ? ` (${skipped} more left out)` : ""} and ` +
    `${plural(admissions, "admission")}${retries > 0 ? ` (${retries} of them retries)` : ""}`;
  return [
    ...notes,
    ...(tools.length > 0 && pairs.length > 0 ? [`Compared calls of ${tools.join(", ")} by ${pairs.join(", ")}.`] : []),
    `${ok ? "Reconciled" : "NOT reconciled"}: ${sides}; ${matched} matched${found.join("")}.`,
  ].map(visible);
}

export async function reconcile(
  file: string,
  options: Undated<Matching> & { encoding?: string; json?: boolean },
): Promise<void> {
  const { encoding, json } = options;
  const show = (findings: Finding[]) => printPaced(findings.map(json ? jsonLine : describe));
  const result = await operate((operator) => compare(operator, effectsIn(file, encoding), dated(options), show));
  if (!result.ok) process.exitCode = 1;
  print(...(json ? [jsonLine({ kind: "summary", ...result, findings: undefined })] : summaryOf(result)));
}
