import { badUsage } from "../../base/errors.ts";
import { ExactNumber, isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { closest } from "../../base/suggest.ts";
import { quoted } from "../../policy/reading/wording.ts";
import { type Allowed, isOfTool, labelOf } from "./admissions.ts";
import { finder, looseName } from "./names.ts";
import type { Matching, Reconciliation } from "./shapes.ts";

export type Compared = Reconciliation["compared"][number];

export interface Condition {
  column: string;
  value: string;
  wanted: boolean;
}

/** An agent chooses the names of tools and fields, so only this many of each are remembered. */
const MAX_NAMES = 500;
const MAX_LISTED = 20;

export const isNumber = (value: Json | undefined): value is number | ExactNumber =>
  typeof value === "number" || value instanceof ExactNumber;

export function listed(names: Iterable<string>): string {
  const all = [...names];
  return all.slice(0, MAX_LISTED).map(quoted).join(", ") + (all.length > MAX_LISTED ? " and more" : "");
}

function pairing(text: string, as: Compared["as"]): Compared {
  const [, field = "", column = field] = /^(?:args\.)?([^=]*)(?:=(.*))?$/s.exec(text.trim()) ?? [];
  if (!field.trim() || !column.trim()) throw badUsage(`Write ${quoted(text)} as FIELD, or as FIELD=COLUMN.`);
  return { field: field.trim(), column: column.trim(), as };
}

function condition(text: string): Condition {
  const [, column, not, value = ""] = /^([^=]+?)(!?)=(.*)$/s.exec(text) ?? [];
  if (column === undefined) throw badUsage(`Write ${quoted(text)} as COLUMN=VALUE, or as COLUMN!=VALUE.`);
  return { column: column.trim(), value, wanted: !not };
}

/** Works out which tools and fields are meant, from what was asked, the admissions and the file's columns. */
export class Planner {
  readonly conditions: Condition[];
  private readonly matching: Matching;
  private readonly named: (Compared & { find: ReturnType<typeof finder> })[];
  /** For each tool, its fields and whether each has always held a number. */
  private readonly tools = new Map<string, Map<string, boolean>>();

  constructor(matching: Matching) {
    const { key, amount, match = [], where = [], time, within } = matching;
    if (within !== undefined && time === undefined) throw badUsage("--within needs --time, which names a column.");
    this.matching = matching;
    this.conditions = where.map(condition);
    this.named = [
      ...(key === undefined ? [] : [pairing(key, "key")]),
      ...(amount === undefined ? [] : [pairing(amount, "amount")]),
      ...match.map((text) => pairing(text, "text")),
    ].map((pair) => ({ ...pair, find: finder(pair.field) }));
  }

  /** Takes each admission in turn. */
  survey(record: Allowed): void {
    const { args } = record;
    if (!isOfTool(record, this.matching.tool) || !isJsonObject(args)) return;
    const name = labelOf(record);
    const fields = this.tools.get(name) ?? new Map<string, boolean>();
    if (this.tools.size < MAX_NAMES) this.tools.set(name, fields);
    const note = (field: string, value: Json | undefined) => {
      if (value !== undefined && value !== null) fields.set(field, isNumber(value) && fields.get(field) !== false);
    };
    for (const field in args) if (fields.size < MAX_NAMES || fields.has(field)) note(field, args[field]);
    for (const { field, find } of this.named) note(field, find(args));
  }

  /** The names that the file's header may hold. */
  columns(): string[] {
    const paired = this.named.length > 0 ? this.named.map(({ column }) => column) : this.fieldsOf(this.tools.keys());
    return [...new Set([...paired, ...this.otherColumns()])];
  }

  /** `rows` are the first in the file. */
  plan(rows: readonly JsonObject[]): Pick<Reconciliation, "tools" | "compared"> {
    const columns = new Set(rows.flatMap((row) => Object.keys(row)));
    const isPresent = (column: string) => {
      const find = finder(column);
      return rows.length === 0 || rows.some((row) => find(row) !== undefined);
    };
    for (const column of [...this.named.map((pair) => pair.column), ...this.otherColumns()]) {
      if (!isPresent(column)) throw badUsage(`The file has no column ${quoted(column)}. ${choice(column, columns)}`);
    }
    const wanted = this.named.map(({ field }) => field);
    const fits = wanted.length > 0 ? (field: string) => wanted.includes(field) : isPresent;
    const tools = this.matching.tool === undefined ? this.likeliest(fits, rows.length) : [...this.tools.keys()];
    const fields = new Set(this.fieldsOf(tools));
    const isNumeric = (field: string) =>
      fields.has(field) && tools.every((tool) => this.tools.get(tool)?.get(field) !== false);
    for (const field of this.tools.size > 0 ? wanted : []) {
      if (fields.has(field)) continue;
      const advice = choice(field, new Set(this.fieldsOf(this.tools.keys())));
      throw badUsage(`No admission has the argument ${quoted(field)}. ${advice}`);
    }
    const pairs = wanted.length > 0 ? this.named : [...fields].filter(isPresent).map(pairedByName);
    if (pairs.length === 0 && this.tools.size > 0 && rows.length > 0) {
      throw badUsage(
        `No column has the name of an argument. Pair them with --key, --amount or --match, as FIELD=COLUMN. ` +
          `The arguments are ${listed(new Set(this.fieldsOf(this.tools.keys())))}; the columns are ${listed(columns)}.`,
      );
    }
    const compared = pairs.map(
      ({ field, column, as }): Compared => ({ field, column, as: as === "text" && isNumeric(field) ? "number" : as }),
    );
    return { tools, compared };
  }

  /** The one tool that has the most of the fields. A call of another tool must never account for an effect. */
  private likeliest(fits: (field: string) => boolean, rows: number): string[] {
    const isBlind = rows === 0 && this.named.length === 0;
    const scores = [...this.tools].map(([tool, fields]) => ({
      tool,
      score: isBlind ? 1 : [...fields.keys()].filter(fits).length,
    }));
    const best = Math.max(1, ...scores.map(({ score }) => score));
    const tools = scores.filter(({ score }) => score === best).map(({ tool }) => tool);
    if (tools.length > 1) throw badUsage(`These effects could be of ${listed(tools)}. Say which with --tool.`);
    return tools;
  }

  private fieldsOf(tools: Iterable<string>): string[] {
    return [...tools].flatMap((tool) => [...(this.tools.get(tool)?.keys() ?? [])]);
  }

  private otherColumns(): string[] {
    const { time } = this.matching;
    return [...(time === undefined ? [] : [time]), ...this.conditions.map(({ column }) => column)];
  }
}

function pairedByName(field: string): Compared {
  const name = looseName(field);
  return { field, column: field, as: name === "idempotencykey" ? "key" : name === "amount" ? "amount" : "text" };
}

function choice(name: string, names: Set<string>): string {
  const near = closest(name, names);
  return near === undefined ? `Choose from ${listed(names)}.` : `Did you mean ${quoted(near)}?`;
}
