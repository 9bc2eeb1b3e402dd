import { toDecimal } from "../../base/decimal.ts";
import { badUsage } from "../../base/errors.ts";
import type { Matching } from "./shapes.ts";

const MAX_LENGTH = 250;
const CURRENCY = /[A-Z]{0,3}\p{Sc}(?:[A-Z]{2}(?![A-Za-z]))?|(?<![a-z])(?:[A-Z]{3}|kr|zł|Kč)(?![a-z])/u;
/** A sign before or after, or an accountant's brackets. */
const SIGNED = /^(?:\+?([^()+-]+)|-([^()+-]+)|([^()+-]+)-|\(([^()+-]+)\))$/;
const SCIENTIFIC = /^[+-]?\d+(?:[.,]\d+)?e[+-]?\d+$/i;
const FORMS = {
  point: /^(\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.(\d*))?$/,
  comma: /^(\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d*))?$/,
};

/** The decimals that an amount, as a bank or a spreadsheet prints it, can stand for: none, one, or two for `1,234`. */
export function readingsOf(text: string, mark?: Matching["decimal"]): string[] {
  if (text.length > MAX_LENGTH) return [];
  const bare = text
    .replace(CURRENCY, "")
    .replace(/[\s'’]/g, "")
    .replace(/[−–]/, "-");
  if (SCIENTIFIC.test(bare)) return [toDecimal(bare.replace(",", ".")) ?? []].flat();
  const [, positive, ...negative] = SIGNED.exec(bare) ?? [];
  const digits = positive ?? negative.join("");
  const readings = (mark ? [FORMS[mark]] : Object.values(FORMS)).flatMap((form) => {
    const [, whole = "", fraction = ""] = form.exec(digits) ?? [];
    return toDecimal(`${positive ? "" : "-"}${whole.replace(/\D/g, "")}.${fraction}`) ?? [];
  });
  return [...new Set(readings)];
}

/** Multiplies exactly, by a power of ten. */
export function scaler(scale = 1): (amount: string) => string {
  const power = Math.round(Math.log10(Math.abs(scale)));
  if (Math.abs(scale) !== Number(`1e${power}`)) throw badUsage("--scale is a power of ten, such as 100, 0.01 or -1.");
  if (scale === 1) return (amount) => amount;
  return (amount) => {
    const scaled = `${scale < 0 ? "-" : ""}${amount}e${power}`.replace("--", "");
    return toDecimal(scaled) ?? scaled;
  };
}
