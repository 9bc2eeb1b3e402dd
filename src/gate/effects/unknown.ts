import { isKnown } from "../../base/outcome.ts";
import { Admissions, admittedCall, isOfTool, type RecordSource } from "./admissions.ts";
import type { Scope, UnknownOutcomes } from "./shapes.ts";

/** The admissions of which nothing says whether they took effect. Calls that are still running are among them. */
export async function unknownOutcomes(
  source: RecordSource,
  { limit = 100, ...scope }: Scope & { limit?: number | undefined } = {},
): Promise<UnknownOutcomes> {
  const { tool, since, until } = scope;
  const reported = { total: 0, spending: 0 };
  const unreported = { total: 0, spending: 0 };
  const spending: UnknownOutcomes["calls"] = [];
  const others: UnknownOutcomes["calls"] = [];
  const admissions = await Admissions.read(source, scope);
  await admissions.each(
    (outcome) => !isKnown(outcome),
    (record, outcome) => {
      const at = new Date(record.at);
      if (!isOfTool(record, tool) || (since && at < since) || (until && at >= until)) return;
      const spends = (record.approvedBy ?? record.spent ?? record.continues) !== undefined;
      const counts = record.unreported ? unreported : reported;
      counts.total++;
      if (spends) counts.spending++;
      if (record.unreported) return;
      const calls = spends ? spending : others;
      if (calls.push({ ...admittedCall(record, outcome), args: record.args }) > 2 * limit) calls.splice(0, limit + 1);
    },
  );
  return { calls: [...spending.reverse(), ...others.reverse()].slice(0, limit), ...reported, unreported };
}
