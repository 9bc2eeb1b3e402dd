import { toDecimal } from "../../base/decimal.ts";
import { badUsage } from "../../base/errors.ts";
import type { Json } from "../../base/json/value.ts";
import { canonicalJson } from "../../base/json/write.ts";
import { quoted } from "../../policy/reading/wording.ts";
import { abridgeText } from "../abridge.ts";
import { CUT, MASKED } from "../history/past-call.ts";
import { readingsOf, scaler } from "./amounts.ts";
import { finder } from "./names.ts";
import { type Compared, type Condition, isNumber } from "./plan.ts";
import type { Effect, Matching } from "./shapes.ts";
import { type Moment, momentsOf } from "./times.ts";

/** The compared values of one side: as they were given, and in the one form in which equal values are equal text. */
export interface Values {
  given: string[];
  forms: string[];
}

/** A long text keeps the digest of the whole, so an effect's can be cut in the same way. */
const CUT_TEXT = /\[gatelatch:cut from \d+ characters, sha256 \w+\]$/;

/** Absent, null and empty are alike, since a CSV file cannot tell them apart. */
function textOf(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  if (isNumber(value)) return toDecimal(value) ?? String(value);
  return typeof value === "string" ? value : canonicalJson(value);
}

/** Banks change case and spacing. */
function loosely(text: string): string {
  return CUT_TEXT.test(text) ? text : text.normalize().trim().replace(/\s+/g, " ").toLowerCase();
}

export function placeOf({ line, row }: { line?: number | undefined; row: number }): string {
  return line === undefined ? `row ${row}` : `line ${line}`;
}

/** Reads the values that are compared, from admissions and from effects. */
export class Comparison {
  private readonly pairs;
  private readonly conditions;
  private readonly time;
  private readonly matching: Matching;
  private readonly scale: (amount: string) => string;

  constructor(compared: readonly Compared[], conditions: readonly Condition[], matching: Matching) {
    this.pairs = compared.map((pair) => ({ ...pair, inArgs: finder(pair.field), inRow: finder(pair.column) }));
    this.conditions = conditions.map(({ column, wanted }) => ({
      wanted,
      inRow: finder(column),
      // Values given for one column are alternatives.
      values: conditions
        .filter((other) => other.column === column && other.wanted === wanted)
        .map(({ value }) => loosely(value)),
    }));
    this.time = matching.time === undefined ? undefined : { column: matching.time, inRow: finder(matching.time) };
    this.matching = matching;
    this.scale = scaler(matching.scale);
    if (matching.scale !== undefined && compared.length > 0 && !compared.some(({ as }) => as === "amount")) {
      throw badUsage("--scale needs --amount.");
    }
  }

  /** `obstacle` says why the admission cannot be compared, if it cannot. */
  ofAdmission(args: Json): Values & { obstacle?: string | undefined } {
    const values: ReturnType<Comparison["ofAdmission"]> = { given: [], forms: [] };
    for (const { field, as, inArgs } of this.pairs) {
      const value = inArgs(args);
      const text = textOf(value);
      const isNumeric = (as === "amount" || as === "number") && text !== "";
      const readings = isNumeric ? [toDecimal(text) ?? readingsOf(text)].flat() : [];
      if (text.includes(MASKED)) values.obstacle ??= `${quoted(field)} was masked in the record`;
      else if (wasCut(value, args)) values.obstacle ??= `${quoted(field)} was cut from the record`;
      else if (as === "key" && text.trim() === "") values.obstacle ??= `it has no ${quoted(field)}`;
      else if (isNumeric && readings.length !== 1) values.obstacle ??= `${quoted(field)} is not a plain number`;
      values.given.push(text);
      values.forms.push(readings[0] ?? (as === "key" ? text.trim() : loosely(text)));
    }
    return values;
  }

  isEffect({ fields }: Effect): boolean {
    return this.conditions.every(
      ({ inRow, values, wanted }) => values.includes(loosely(textOf(inRow(fields)))) === wanted,
    );
  }

  /** The time, if one is asked for, is given last. */
  ofEffect({ fields, line }: Effect, row: number): Values & Moment {
    const values = { given: [] as string[], forms: [] as string[], at: 0, doubt: 0 };
    const { decimal, dates } = this.matching;
    const only = <Reading>(readings: Reading[], column: string, text: string, none: string, two: string): Reading => {
      if (readings.length === 1) return readings[0] as Reading;
      const problem = readings.length === 0 ? none : `can be read in two ways. ${two}`;
      throw badUsage(`At ${placeOf({ line, row })}, ${quoted(text)} under ${quoted(column)} ${problem}.`);
    };
    for (const { column, as, inRow } of this.pairs) {
      const value = inRow(fields);
      const text = abridgeText(textOf(value));
      values.given.push(text);
      if (as === "key" || as === "text" || text.trim() === "") {
        values.forms.push(as === "key" ? text.trim() : loosely(text));
        continue;
      }
      const readings = isNumber(value) ? [text] : readingsOf(text, decimal);
      const none = `is not a number${decimal ? ` with a decimal ${decimal}` : ""}. Correct it, or ${LEAVE_OUT}`;
      const number = only(readings, column, text, none, "Give --decimal point or --decimal comma");
      values.forms.push(as === "amount" ? this.scale(number) : number);
    }
    if (!this.time) return values;
    const text = textOf(this.time.inRow(fields)).trim();
    const none = `is not a date. Write it as 2027-01-31 or 2027-01-31T09:00Z, or ${LEAVE_OUT}`;
    values.given.push(text);
    return {
      ...values,
      ...only(momentsOf(text, dates), this.time.column, text, none, "Give --dates dmy or --dates mdy"),
    };
  }
}

const LEAVE_OUT = "leave the row out with --where";

function wasCut(value: Json | undefined, args: Json): boolean {
  if (typeof value === "string") return value.startsWith(CUT);
  if (value !== undefined) return textOf(value).includes(CUT);
  return /"\[gatelatch:cut (?:for depth|\d+ more)/.test(canonicalJson(args));
}
