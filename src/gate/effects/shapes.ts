import type { Json, JsonObject } from "../../base/json/value.ts";
import type { Outcome } from "../../base/outcome.ts";

// The console's page imports these, so they need nothing of Node.

/** An allowed call. One that took several legs is named by its first, and has the outcome of its last. */
export interface AdmittedCall {
  run: string;
  seq: number;
  at: string;
  tool: string;
  server?: string | undefined;
  /** Absent if none was reported. */
  outcome?: Outcome | undefined;
  /** It came through a door that never learns what happened. */
  unreported?: true | undefined;
  approvedBy?: string | undefined;
  spent?: Record<string, string> | undefined;
}

export interface Scope {
  /** Every run that has had this name, and their descendants. */
  run?: string | undefined;
  /** Each is `NAME` or `SERVER/NAME`. */
  tool?: string | readonly string[] | undefined;
  since?: Date | undefined;
  until?: Date | undefined;
}

export interface UnknownOutcomes {
  /** Those that spent an approval or a budget, and then the rest; the newest of each come first. */
  calls: (AdmittedCall & { args: Json })[];
  /** These two count calls past the limit too. */
  total: number;
  spending: number;
  /** Admissions through doors that never report. They are in none of the above. */
  unreported: { total: number; spending: number };
}

/** Something that an outside system says it did. */
export interface Effect {
  fields: JsonObject;
  /** Where it starts in its file. */
  line?: number | undefined;
}

/** Gives the effects a page at a time. It is told the names of the columns wanted, by which it can find a header. */
export type EffectSource = (columns: readonly string[]) => AsyncIterable<Effect[]>;

/**
 * How effects are compared with admissions. A pairing is `FIELD=COLUMN`, or one name for both. With none, each
 * argument is paired with the column of its name.
 */
export interface Matching extends Scope {
  /** Names one effect, as an idempotency key does. Admissions that agree on it and on the rest are retries. */
  key?: string | undefined;
  /** Compared as exact decimals. */
  amount?: string | undefined;
  /** The power of ten, with its sign, that turns the file's amounts into the arguments'. */
  scale?: number | undefined;
  /** Compared without regard to case or spacing. */
  match?: readonly string[] | undefined;
  /** The column that says when the effect happened. */
  time?: string | undefined;
  /** How long after its admission an effect may come, in milliseconds. */
  within?: number | undefined;
  /** Which rows are effects: `COLUMN=VALUE` or `COLUMN!=VALUE`. Values given for one column are alternatives. */
  where?: readonly string[] | undefined;
  decimal?: "point" | "comma" | undefined;
  dates?: "dmy" | "mdy" | undefined;
}

/** The ways in which the two sides can disagree, gravest first. */
export const DISAGREEMENTS = [
  "unadmitted",
  "duplicate",
  "different",
  "despite_error",
  "no_effect",
  "uncomparable",
] as const;

/** `confirmed` settles an unknown outcome, and `failed` is a reported failure that indeed had no effect. */
export const FINDINGS = [...DISAGREEMENTS, "confirmed", "failed"] as const;

export interface Finding {
  kind: (typeof FINDINGS)[number];
  message: string;
  /** `row` counts the file's rows from 1. The values are those compared, under the columns' names, and masked. */
  effect?: { row: number; line?: number | undefined; values: Record<string, string> } | undefined;
  /** The values are those compared, under the fields' names. */
  admission?: (AdmittedCall & { values: Record<string, string> }) | undefined;
}

export interface Reconciliation {
  /** Whether there is no disagreement. */
  ok: boolean;
  tools: string[];
  compared: { field: string; column: string; as: "key" | "amount" | "number" | "text" }[];
  effects: number;
  /** Rows that `where` left out. */
  skipped: number;
  admissions: number;
  /** Admissions that repeated an earlier one's key and values. */
  retries: number;
  matched: number;
  counts: Record<Finding["kind"], number>;
  /** What else a reader must know to trust the result. */
  notes: string[];
  /** The first thousand, gravest first. */
  findings: Finding[];
}
