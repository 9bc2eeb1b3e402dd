import { evaluate } from "@marcbachmann/cel-js";
import { toDecimal } from "../../base/decimal.ts";
import { parseDuration } from "../../base/duration.ts";
import { readNumber } from "../../base/json/value.ts";
import {
  add,
  compare,
  divide,
  isNumeric,
  multiply,
  type Numeric,
  negate,
  remainder,
  subtract,
  toDecimalText,
  truncate,
} from "./numbers.ts";
import { type Kind, keysOf, kindOf, lengthOf, Time, TypeName, type Value, type ValueOf } from "./values.ts";
import { Fault, work, workOnText } from "./work.ts";

/** One form of an operator or function. A method's receiver is its first operand. */
export interface Overload {
  takes: readonly Kind[];
  gives: Kind;
  run(...operands: Value[]): Value;
}

function form<const Takes extends readonly Kind[], Gives extends Kind>(
  takes: Takes,
  gives: Gives,
  run: (...operands: { -readonly [At in keyof Takes]: ValueOf[Takes[At]] }) => ValueOf[Gives],
): Overload {
  return { takes, gives, run: run as unknown as Overload["run"] };
}

function ordering(holds: (order: number) => boolean): Overload[] {
  return [
    form(["number", "number"], "bool", (a, b) => holds(compare(a, b))),
    form(["string", "string"], "bool", (a, b) => holds(scanned(a) === b ? 0 : a < b ? -1 : 1)),
    form(["timestamp", "timestamp"], "bool", (a, b) => holds(compare(a.seconds, b.seconds))),
    form(["duration", "duration"], "bool", (a, b) => holds(compare(a.seconds, b.seconds))),
  ];
}

function timeSum(left: Time["kind"], right: Time["kind"], gives: Time["kind"], sum: typeof add): Overload {
  return form([left, right], gives, (a, b) => new Time(gives, sum(a.seconds, b.seconds)));
}

const size = [
  form(["string"], "number", lengthOf),
  form(["list"], "number", (list) => list.length),
  form(["map"], "number", (map) => keysOf(map).length),
];

const toWhole = [form(["number"], "number", truncate), form(["string"], "number", (text) => truncate(toNumber(text)))];

export const OPERATORS: Record<string, Overload[]> = {
  "<": ordering((order) => order < 0),
  "<=": ordering((order) => order <= 0),
  ">": ordering((order) => order > 0),
  ">=": ordering((order) => order >= 0),
  "+": [
    form(["number", "number"], "number", add),
    form(["string", "string"], "string", (a, b) => scanned(a) + scanned(b)),
    form(["list", "list"], "list", (a, b) => walked(a).concat(walked(b))),
    timeSum("timestamp", "duration", "timestamp", add),
    timeSum("duration", "timestamp", "timestamp", add),
    timeSum("duration", "duration", "duration", add),
  ],
  "-": [
    form(["number", "number"], "number", subtract),
    timeSum("timestamp", "timestamp", "duration", subtract),
    timeSum("timestamp", "duration", "timestamp", subtract),
    timeSum("duration", "duration", "duration", subtract),
  ],
  "*": [form(["number", "number"], "number", multiply)],
  "/": [form(["number", "number"], "number", divide)],
  "%": [form(["number", "number"], "number", remainder)],
  "-_": [form(["number"], "number", negate)],
  "!_": [form(["bool"], "bool", (value) => !value)],
};

export const FUNCTIONS: Record<string, Overload[]> = {
  size,
  int: toWhole,
  uint: toWhole,
  double: [form(["number"], "number", (value) => value), form(["string"], "number", toNumber)],
  string: [
    form(["string"], "string", (text) => text),
    form(["bool"], "string", String),
    form(["number"], "string", (value) => toDecimalText(value) ?? fail("a number has too many digits to write out")),
  ],
  bool: [form(["bool"], "bool", (value) => value), form(["string"], "bool", toBool)],
  timestamp: [form(["string"], "timestamp", toTimestamp), form(["number"], "timestamp", atSecond)],
  duration: [form(["string"], "duration", toDuration)],
  type: (["null", "bool", "number", "string", "list", "map"] as const).map((kind) =>
    form([kind], "type", (value) => new TypeName(kindOf(value))),
  ),
};

export const METHODS: Record<string, Overload[]> = {
  size,
  startsWith: [form(["string", "string"], "bool", (text, part) => text.startsWith(compared(part)))],
  endsWith: [form(["string", "string"], "bool", (text, part) => text.endsWith(compared(part)))],
  contains: [form(["string", "string"], "bool", (text, part) => searched(text, part).includes(part))],
  indexOf: [form(["string", "string"], "number", (text, part) => position(text, searched(text, part).indexOf(part)))],
  lastIndexOf: [form(["string", "string"], "number", lastIndexOf)],
  lowerAscii: [form(["string"], "string", (text) => recase(text, /[A-Z]+/g, (run) => run.toLowerCase()))],
  upperAscii: [form(["string"], "string", (text) => recase(text, /[a-z]+/g, (run) => run.toUpperCase()))],
  trim: [form(["string"], "string", (text) => compared(text).trim())],
  substring: [
    form(["string", "number"], "string", substring),
    form(["string", "number", "number"], "string", substring),
  ],
  split: [form(["string", "string"], "list", split)],
  join: [form(["list"], "string", (list) => join(list, "")), form(["list", "string"], "string", join)],
  sum: [form(["list"], "number", sum)],
};

function fail(message: string): never {
  throw new Fault(message);
}

/** This and the next three count the work that their caller is about to do. */
function scanned(text: string): string {
  workOnText(text.length);
  return text;
}

function compared(text: string): string {
  workOnText(text.length * 8);
  return text;
}

function walked<Items extends { length: number }>(items: Items): Items {
  work(items.length);
  return items;
}

function searched(text: string, part: string): string {
  // Native search is linear only while the part fits its tables.
  workOnText(text.length * (part.length > 250 ? part.length : 4));
  return text;
}

function position(text: string, unit: number): number {
  return unit < 0 ? unit : lengthOf(text.slice(0, unit));
}

function lastIndexOf(text: string, part: string): number {
  workOnText(text.length * (part.length + 4));
  return position(text, text.lastIndexOf(part));
}

function recase(text: string, letters: RegExp, change: (run: string) => string): string {
  if (!/[^\0-\x7f]/.test(compared(text))) return change(text);
  work(text.length * 2);
  return text.replace(letters, change);
}

function substring(text: string, start: Numeric, end?: Numeric): string {
  const length = lengthOf(text);
  const [from, to] = [start as number, (end ?? length) as number];
  if (!Number.isInteger(from) || !Number.isInteger(to) || from < 0 || from > to || to > length) {
    fail("the range lies outside the string");
  }
  return length === text.length ? text.slice(from, to) : [...walked(text)].slice(from, to).join("");
}

function split(text: string, separator: string): string[] {
  const parts = separator === "" ? [...walked(text)] : searched(text, separator).split(separator);
  work(parts.length * 2);
  return parts;
}

function join(list: Value[], separator: string): string {
  for (const item of list) {
    if (typeof item !== "string") fail("an item is not a string");
    work(2);
    workOnText(item.length + separator.length);
  }
  return list.join(separator);
}

function sum(list: Value[]): Numeric {
  let total: Numeric = 0;
  for (const item of walked(list)) total = isNumeric(item) ? add(total, item) : fail("an item is not a number");
  return total;
}

function toNumber(text: string): Numeric {
  work(50 + text.length);
  return readNumber(toDecimal(text) ?? fail("the text is not a number"));
}

function toBool(text: string): boolean {
  if (/^(?:true|t|1)$/i.test(text)) return true;
  return /^(?:false|f|0)$/i.test(text) ? false : fail("the text is not `true` or `false`");
}

function atSecond(seconds: Numeric): Time {
  return new Time("timestamp", seconds);
}

function toTimestamp(text: string): Time {
  work(1000);
  const [, time, fraction = "", zone] =
    /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
  try {
    const milliseconds = Number(evaluate("timestamp(text)", { text: `${time}${zone}` }));
    return atSecond(add(milliseconds / 1000, Number(`0${fraction}`)));
  } catch {
    return fail("the text is not a time such as `2030-01-31T09:00:00Z`");
  }
}

function toDuration(text: string): Time {
  work(100);
  const milliseconds = parseDuration(text) ?? fail("the text is not a duration such as `90s` or `1h30m`");
  return new Time("duration", divide(milliseconds, 1000));
}
