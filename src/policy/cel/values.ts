import type { Json } from "../../base/json/value.ts";
import { compare, isNumeric, type Numeric, type Ratio } from "./numbers.ts";
import { work, workOnText } from "./work.ts";

/** A timestamp or a duration, in seconds. */
export class Time {
  readonly kind: "timestamp" | "duration";
  readonly seconds: Numeric;

  constructor(kind: Time["kind"], seconds: Numeric) {
    this.kind = kind;
    this.seconds = seconds;
  }
}

/** What `type(x)` gives. */
export class TypeName {
  readonly of: Kind;

  constructor(of: Kind) {
    this.of = of;
  }
}

/** Arguments are used as they stand, with no copy. */
export type Value = Json | Ratio | Time | TypeName | Value[] | ValueMap;

export interface ValueMap {
  [key: string]: Value;
}

export interface ValueOf {
  null: null;
  bool: boolean;
  number: Numeric;
  string: string;
  list: Value[];
  map: ValueMap;
  timestamp: Time;
  duration: Time;
  type: TypeName;
}

export type Kind = keyof ValueOf;

const KIND_NAMES: Record<Kind, string> = {
  null: "null",
  bool: "true or false",
  number: "a number",
  string: "a string",
  list: "a list",
  map: "an object",
  timestamp: "a timestamp",
  duration: "a duration",
  type: "a type",
};

export function kindOf(value: Value): Kind {
  if (typeof value === "string") return "string";
  if (typeof value === "number") return "number";
  if (typeof value === "boolean") return "bool";
  if (value === null || value === undefined) return "null";
  if (Array.isArray(value)) return "list";
  if (Object.getPrototypeOf(value) === Object.prototype) return "map";
  if (isNumeric(value)) return "number";
  if (value instanceof Time) return value.kind;
  return value instanceof TypeName ? "type" : "map";
}

export function isMap(value: Value): value is ValueMap {
  return kindOf(value) === "map";
}

/** Such as "a string or a list". */
export function nameKinds(kinds: readonly Kind[]): string {
  return [...new Set(kinds)].map((kind) => KIND_NAMES[kind]).join(" or ");
}

/** Listing a large object's keys is slow, so it counts as work. */
export function keysOf(map: ValueMap): string[] {
  const keys = Object.keys(map);
  work(keys.length * (keys.length > 100 ? 30 : 1));
  return keys;
}

/** In code points, as both CEL and JSON Schema count. */
export function lengthOf(text: string): number {
  workOnText(text.length);
  if (!/[\ud800-\udbff]/.test(text)) return text.length;
  work(text.length >> 1);
  let length = 0;
  for (let at = 0; at < text.length; length++) at += (text.codePointAt(at) as number) > 0xffff ? 2 : 1;
  return length;
}

export function equals(a: Value, b: Value): boolean {
  work(1);
  if (typeof a === "string") {
    if (typeof b === "string" && a.length === b.length) workOnText(a.length);
    return a === b;
  }
  if (isNumeric(a)) return isNumeric(b) && compare(a, b) === 0;
  const kind = kindOf(a);
  if (kind !== kindOf(b)) return false;
  if (a instanceof Time) return compare(a.seconds, (b as Time).seconds) === 0;
  if (a instanceof TypeName) return a.of === (b as TypeName).of;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => equals(item, b[index] as Value));
  }
  if (!isMap(a) || !isMap(b)) return a === b;
  const keys = keysOf(a);
  if (keys.length !== keysOf(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && equals(a[key] as Value, b[key] as Value));
}

const TRUE = /^(?:true|t|yes|y|on|1)$/i;
const FALSE = /^(?:false|f|no|n|off|0)$/i;

/**
 * Whether a lenient tool could take values of different kinds for the same one: `"5"` and 5, `"true"` and true,
 * `["main"]` and `"main"`. Calling those unequal would let the call slip past the rule.
 */
export function looksLike(a: Value, b: Value): boolean {
  return kindOf(a) !== kindOf(b) && (passesFor(a, b) || passesFor(b, a));
}

function passesFor(given: Value, meant: Value): boolean {
  if (Array.isArray(given))
    return meant !== null && given.some((item) => equals(item, meant) || looksLike(item, meant));
  if (typeof meant === "boolean" && isNumeric(given)) return (given !== 0) === meant;
  if (typeof given !== "string") return false;
  work(10 + (given.length >> 2));
  const text = given.trim();
  if (typeof meant === "boolean") return (meant ? TRUE : FALSE).test(text);
  return isNumeric(meant) && text !== "" && Number(text) === Number(String(meant));
}
