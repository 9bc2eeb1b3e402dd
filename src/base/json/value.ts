/** A JSON number that a double would change, such as a 64-bit id. */
export class ExactNumber {
  /** The value in one spelling only: equal numbers have equal text. */
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  /** Stops `JSON.stringify` from writing it as an object. `writeJson` catches this and writes the digits. */
  toJSON(): never {
    throw new ExactNumberError("JSON.stringify cannot write an exact number");
  }
}

export class ExactNumberError extends TypeError {}

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;

/** Keys come from an agent, so read them with `Object.hasOwn`: `constructor` and `__proto__` are ordinary keys. */
export interface JsonObject {
  [key: string]: Json;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/** The value of a JSON number's text: a double if that prints as the same decimal, and otherwise exact. */
export function readNumber(token: string): number | ExactNumber {
  const double = Number(token);
  if (String(double) === token) return double;
  const [, sign = "", whole = "", fraction = "", exponent = "0"] = NUMBER.exec(token) ?? [];
  const padded = whole + fraction;
  const first = padded.search(/[1-9]/);
  if (first < 0) return double;
  let end = padded.length;
  while (padded[end - 1] === "0") end--;
  const text = sign + spell(padded.slice(first, end), BigInt(exponent) + BigInt(whole.length - first));
  return text === String(double) ? double : new ExactNumber(text);
}

/** ECMAScript's layout for 0.DIGITS × 10^point, which RFC 8785 uses, for any number of digits. */
function spell(digits: string, point: bigint): string {
  const at = Number(point);
  if (at > 0 && at <= Math.max(21, digits.length > 17 ? digits.length + 21 : 0)) {
    return at >= digits.length ? digits.padEnd(at, "0") : `${digits.slice(0, at)}.${digits.slice(at)}`;
  }
  if (at <= 0 && at > -6) return `0.${"0".repeat(-at)}${digits}`;
  return `${digits[0]}${digits.length > 1 ? "." : ""}${digits.slice(1)}e${point > 0n ? "+" : ""}${point - 1n}`;
}

/** The name of a member as violations give it: `args.files[2].path`, `args["odd key"]`. */
export function fieldPath(parent: string, key: string | number): string {
  if (typeof key === "number") return `${parent}[${key}]`;
  return /^[A-Za-z_$][\w$-]*$/.test(key) ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}
