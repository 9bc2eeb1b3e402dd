import * as v from "valibot";
import { OUTCOMES } from "../../base/outcome.ts";
import { FINDINGS } from "../../gate/effects/shapes.ts";
import { about, count, duration, maybeText, moment, name, time } from "./shapes.ts";

const names = v.pipe(v.array(name), v.maxLength(100));
const values = v.record(v.string(), v.string());
const PAIRING = "`FIELD=COLUMN`, or one name for both.";

export const matching = {
  run: v.optional(name),
  tool: v.optional(v.union([name, names])),
  since: v.optional(moment),
  until: v.optional(moment),
  key: v.optional(about(`What names one effect, as an idempotency key does. ${PAIRING}`, name)),
  amount: v.optional(about(`Compared as exact decimals. ${PAIRING}`, name)),
  scale: v.optional(about("Turns the effects' amounts into the arguments': 100, 0.01, -1 or the like.", v.number())),
  match: v.optional(about(`Compared without regard to case or spacing. Each is ${PAIRING}`, names)),
  time: v.optional(about("The column that says when an effect happened.", name)),
  within: v.optional(duration),
  where: v.optional(about("Only rows that meet each `COLUMN=VALUE` or `COLUMN!=VALUE` are effects.", names)),
  decimal: v.optional(v.picklist(["point", "comma"])),
  dates: v.optional(v.picklist(["dmy", "mdy"])),
};

export const admittedCall = {
  run: v.string(),
  seq: count,
  at: time,
  tool: v.string(),
  server: maybeText,
  outcome: v.optional(v.picklist(OUTCOMES)),
  unreported: v.optional(v.literal(true)),
  approvedBy: maybeText,
  spent: v.optional(values),
};

export const reconciliation = v.object({
  ok: about("Whether there is no disagreement.", v.boolean()),
  tools: v.array(v.string()),
  compared: v.array(v.object({ field: v.string(), column: v.string(), as: v.string() })),
  effects: count,
  skipped: count,
  admissions: count,
  retries: count,
  matched: count,
  counts: v.record(v.string(), count),
  notes: v.array(v.string()),
  findings: about(
    "The first thousand, gravest first.",
    v.array(
      v.object({
        kind: v.picklist(FINDINGS),
        message: v.string(),
        effect: v.optional(v.object({ row: count, values })),
        admission: v.optional(v.object({ ...admittedCall, values })),
      }),
    ),
  ),
});
