import fc from "fast-check";
import { test } from "vitest";

// `FUZZ=7x100 npx vitest run test/fuzz` takes seed 7, and 100 times as many cases.
const [seed, times = 1] = (process.env.FUZZ ?? "1").split("x").map(Number);

/** A test that `check` holds for `cases` generated inputs. */
export function fuzz(name, cases, arbitraries, check) {
  const numRuns = cases * times;
  const property = fc.asyncProperty(...arbitraries, async (...inputs) => void (await check(...inputs)));
  test(`${name} (${numRuns} cases)`, () => fc.assert(property, { seed, numRuns }), 60_000 * times);
}

export const one = fc.constantFrom;
export const list = (item, maxLength, minLength = 0) => fc.array(item, { minLength, maxLength, size: "max" });
export const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === "string" ? one(part) : part))).map((texts) => texts.join(""));
export const soup = (pieces, most, least = 0) => list(one(...pieces), most, least).map((parts) => parts.join(""));

/** Characters on which readers of text tend to differ. */
export const AWKWARD = [..."\0\t\n\r \\\"'\u007f\u0085\u00a0\u00e9\u0301\u200b\u2028\ufeff\u{1f600}", "\ud800"];

/** Texts with up to three slips: a piece put in or over something, or a stretch cut out or repeated. */
export function damaged(texts, pieces) {
  const slip = fc.tuple(fc.noBias(fc.nat()), one(0, 0, 1, 1, 2, 7), fc.option(one("", ...pieces), { freq: 8 }));
  return fc.tuple(texts, list(slip, 3)).map(([whole, slips]) =>
    slips.reduce((text, [place, length, piece]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + (piece ?? text.slice(at, at + length).repeat(2)) + text.slice(at + length);
    }, whole),
  );
}

/** What `read` gives, or undefined if it throws the error that it is meant to. */
export async function unlessRefused(kind, read) {
  try {
    return await read();
  } catch (error) {
    if (error instanceof kind) return undefined;
    throw error;
  }
}

/** Cuts text or bytes at the given places, into pieces that are not empty. */
export function cut(whole, places) {
  const ends = [...new Set([0, ...places.map((place) => place % (whole.length + 1)), whole.length])];
  return ends.sort((a, b) => a - b).flatMap((end, index) => (index > 0 ? [whole.slice(ends[index - 1], end)] : []));
}

export const places = list(fc.noBias(fc.nat()), 6);

/** A JSON string in which the characters chosen by `choices` are escaped, though they need not be. */
export function spelt(text, choices) {
  const units = text.split("").map((unit, at) => {
    if (!choices[at % choices.length]) return JSON.stringify(unit).slice(1, -1);
    return unit === "/" ? "\\/" : `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
  return `"${units.join("")}"`;
}

export const escapes = fc.oneof(one([false]), list(one(false, false, false, true), 9, 1));

const digits = soup([..."00159"], 22, 1);
export const numberText = joined(
  one("", "-"),
  fc.oneof(one("0"), joined(one(..."129"), soup([..."00159"], 22))),
  fc.oneof(one(""), joined(".", digits)),
  fc.oneof(one(""), joined(one("e", "E+", "e-"), one("0", "1", "07", "21", "40", "400"))),
);

/** Valid JSON text, in any layout and spelling. Keys may repeat. */
export function jsonText(keys, strings) {
  const gap = one("", "", "", " ", "\t");
  const string = (texts) => fc.tuple(texts, escapes).map(([text, choices]) => spelt(text, choices));
  const several = (open, item, close) => list(item, 3).map((items) => open + items.join(",") + close);
  return fc.letrec((tie) => ({
    value: joined(
      gap,
      fc.oneof(
        { maxDepth: 4 },
        fc.oneof(string(strings), string(strings), numberText, one("true", "false", "null")),
        several("[", tie("value"), "]"),
        tie("object"),
        tie("object"),
      ),
      gap,
    ),
    object: several("{", joined(gap, string(keys), gap, ":", tie("value")), "}"),
  }));
}
