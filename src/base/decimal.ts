import type { ExactNumber } from "./json/value.ts";

/** How many digits an amount may have on each side of the point. */
export const MAX_DECIMAL_DIGITS = 100;

const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** `units` / 10^`scale`. */
interface Scaled {
  units: bigint;
  scale: number;
}

/**
 * Plain text with one spelling for each value: no exponent, `+`, `-0` or spare zeros. A double stands for the decimal
 * that it prints as. Undefined for anything that is not a finite number within `MAX_DECIMAL_DIGITS`.
 */
export function toDecimal(value: number | ExactNumber | bigint | string): string | undefined {
  if (Number.isSafeInteger(value)) return String(value);
  const [, sign = "", whole = "", fraction = "", exponent = "0"] = NUMBER.exec(String(value)) ?? [];
  const digits = whole + fraction;
  if (digits === "") return undefined;
  const first = digits.search(/[1-9]/);
  if (first < 0) return "0";
  const end = endOfDigits(digits);
  const point = whole.length + Number(exponent);
  if (point - first > MAX_DECIMAL_DIGITS || end - point > MAX_DECIMAL_DIGITS) return undefined;
  const units = BigInt(sign + digits.slice(first, end).padEnd(point - first, "0"));
  return write({ units, scale: Math.max(0, end - point) });
}

/** The arguments of this and the next two functions are plain text, as `toDecimal` gives it. */
export function addDecimals(a: string, b: string): string {
  const [left, right, scale] = align(a, b);
  return write({ units: left + right, scale });
}

export function subtractDecimals(a: string, b: string): string {
  const [left, right, scale] = align(a, b);
  return write({ units: left - right, scale });
}

export function compareDecimals(a: string, b: string): -1 | 0 | 1 {
  const [left, right] = align(a, b);
  return left < right ? -1 : left > right ? 1 : 0;
}

function align(a: string, b: string): [left: bigint, right: bigint, scale: number] {
  const left = read(a);
  const right = read(b);
  const scale = Math.max(left.scale, right.scale);
  return [left.units * 10n ** BigInt(scale - left.scale), right.units * 10n ** BigInt(scale - right.scale), scale];
}

function read(text: string): Scaled {
  // BigInt alone would take "" for 0 and "0x10" for 16, and a damaged total must not pass for a sound one.
  if (!/^-?\d+(?:\.\d+)?$/.test(text)) throw new RangeError("An amount is not a plain decimal.");
  const point = text.indexOf(".");
  return { units: BigInt(text.replace(".", "")), scale: point < 0 ? 0 : text.length - point - 1 };
}

function write({ units, scale }: Scaled): string {
  if (scale === 0) return String(units);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const fraction = digits.slice(-scale);
  const kept = fraction.slice(0, endOfDigits(fraction));
  return `${units < 0n ? "-" : ""}${digits.slice(0, -scale)}${kept && "."}${kept}`;
}

/** Where the trailing zeros start. `/0+$/` would take quadratic time. */
function endOfDigits(digits: string): number {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end;
}
