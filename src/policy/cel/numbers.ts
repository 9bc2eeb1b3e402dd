import { toDecimal } from "../../base/decimal.ts";
import { ExactNumber } from "../../base/json/value.ts";
import { Fault, work } from "./work.ts";

/** A result of arithmetic that is not a small whole number. It is in lowest terms, and `bottom` is positive. */
export class Ratio {
  readonly top: bigint;
  readonly bottom: bigint;

  constructor(top: bigint, bottom: bigint) {
    this.top = top;
    this.bottom = bottom;
  }
}

/** A double stands for the decimal that it prints as, so nothing here rounds: 0.1 * 3 is 0.3. */
export type Numeric = number | ExactNumber | Ratio;

const MAX_EXPONENT = 1000;
const MAX_BITS = 8192n;
const TOO_LONG = "a number has too many digits to work with exactly";
const NUMBER = /^(-?\d+)(?:\.(\d+))?(?:e([+-]\d+))?$/;

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === "number" || value instanceof ExactNumber || value instanceof Ratio;
}

export function compare(a: Numeric, b: Numeric): number {
  if (typeof a === "number" && typeof b === "number") {
    if (a === b) return 0;
    if (a < b) return -1;
    if (a > b) return 1;
  }
  if (!(a instanceof Ratio || b instanceof Ratio)) {
    // Rounding keeps order, so only numbers that round alike need a closer look.
    const [left, right] = [String(a), String(b)];
    work(5 + ((left.length + right.length) >> 3));
    const gap = Number(left) - Number(right);
    if (gap) return Math.sign(gap);
  }
  const [x, y] = [toRatio(a), toRatio(b)];
  return Math.sign(Number(x.top * y.bottom - y.top * x.bottom));
}

export function isWhole(value: Numeric): boolean {
  if (typeof value === "number") return Number.isInteger(value);
  const { top, bottom } = toRatio(value);
  return top % bottom === 0n;
}

export function add(a: Numeric, b: Numeric): Numeric {
  if (isSmall(a) && isSmall(b) && isSmall(a + b)) return a + b;
  const [x, y] = [toRatio(a), toRatio(b)];
  return reduce(x.top * y.bottom + y.top * x.bottom, x.bottom * y.bottom);
}

export function negate(value: Numeric): Numeric {
  return typeof value === "number" ? -value : multiply(value, -1);
}

export function subtract(a: Numeric, b: Numeric): Numeric {
  return add(a, negate(b));
}

export function multiply(a: Numeric, b: Numeric): Numeric {
  if (isSmall(a) && isSmall(b) && isSmall(a * b)) return a * b;
  const [x, y] = [toRatio(a), toRatio(b)];
  return reduce(x.top * y.top, x.bottom * y.bottom);
}

export function divide(a: Numeric, b: Numeric): Numeric {
  if (isSmall(a) && isSmall(b) && a % b === 0) return a / b;
  const [x, y] = [toRatio(a), toRatio(b)];
  return reduce(x.top * y.bottom, x.bottom * y.top);
}

/** It takes the sign of `a`. */
export function remainder(a: Numeric, b: Numeric): Numeric {
  if (isSmall(a) && isSmall(b) && b !== 0) return a % b;
  return subtract(a, multiply(b, truncate(divide(a, b))));
}

export function truncate(value: Numeric): Numeric {
  if (isSmall(value)) return value;
  const { top, bottom } = toRatio(value);
  return reduce(top / bottom, 1n);
}

/** As `toDecimal`. A fraction that never ends, such as a third, is rounded away from zero at 18 places. */
export function toDecimalText(value: Numeric): string | undefined {
  if (!(value instanceof Ratio)) return toDecimal(value);
  const { top, bottom } = value;
  // A denominator made of twos and fives divides 10^n, where n is its length in bits.
  const bits = bottom.toString(2).length;
  work(100 + bits * 4);
  const ends = 10n ** BigInt(bits) % bottom === 0n;
  const places = ends ? bits : 18;
  const rounding = ends ? 0n : top < 0n ? -1n : 1n;
  return toDecimal(`${(top * 10n ** BigInt(places)) / bottom + rounding}e-${places}`);
}

function isSmall(value: Numeric): value is number {
  return Number.isSafeInteger(value);
}

/** Unlike a result, this is not in lowest terms. */
function toRatio(value: Numeric): Ratio {
  work(4);
  if (isSmall(value as Numeric)) return new Ratio(BigInt(value as number), 1n);
  if (value instanceof Ratio) {
    if (!fits(value.top, 128n) || !fits(value.bottom, 128n)) work(2000);
    return value;
  }
  const [, whole, fraction = "", exponent = "0"] = NUMBER.exec(String(value)) ?? [];
  if (whole === undefined || Math.abs(Number(exponent)) > MAX_EXPONENT) throw new Fault(TOO_LONG);
  const shift = Number(exponent) - fraction.length;
  work(8 + ((whole.length + fraction.length + Math.abs(shift)) >> 1));
  const digits = BigInt(whole + fraction);
  const scale = 10n ** BigInt(Math.abs(shift));
  return shift < 0 ? new Ratio(digits, scale) : new Ratio(digits * scale, 1n);
}

function reduce(top: bigint, bottom: bigint): Numeric {
  if (bottom === 0n) throw new Fault("it divides by zero");
  if (!fits(top, MAX_BITS) || !fits(bottom, MAX_BITS)) throw new Fault(TOO_LONG);
  const stepsEach = fits(bottom, 128n) ? 2 : 50;
  let [divisor, rest] = [top, bottom];
  while (rest !== 0n) {
    work(stepsEach);
    [divisor, rest] = [rest, divisor % rest];
  }
  if (divisor < 0n !== bottom < 0n) divisor = -divisor;
  const ratio = new Ratio(top / divisor, bottom / divisor);
  return ratio.bottom === 1n && isSmall(Number(ratio.top)) ? Number(ratio.top) : ratio;
}

function fits(value: bigint, bits: bigint): boolean {
  const above = value >> bits;
  return above === 0n || above === -1n;
}
