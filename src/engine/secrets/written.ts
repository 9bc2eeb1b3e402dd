// A JSON string as it is written, with its escapes.
import { findMarks } from "./marks.ts";
import { findRuns } from "./runs.ts";
import { findCertain } from "./scan.ts";
import type { Secret } from "./secret.ts";

/** A string that is not valid JSON is read as it stands, for a lenient client may still show it. */
export function decode(written: string): string {
  if (!written.includes("\\")) return written;
  try {
    return JSON.parse(`"${written}"`);
  } catch {
    return written;
  }
}

/** Secrets found in a string's value, moved to where they stand as it is written. */
export function asWritten(secrets: Secret[], written: string, value: string): Secret[] {
  if (secrets.length === 0 || written.length === value.length) return secrets;
  let at = 0;
  let read = 0;
  const place = (offset: number) => {
    for (; read < offset; read++) at += written[at] !== "\\" ? 1 : written[at + 1] === "u" ? 6 : 2;
    return at;
  };
  return secrets.map(({ start, end, detector }) => ({ start: place(start), end: place(end), detector }));
}

interface Stretch {
  start: number;
  end: number;
}

/** How far from its run or mark, as written, the rest of a secret and its name can stand. */
const NEAR = 256;
/** The same for a command's option or a URL. */
const FAR = 2560;

/**
 * Whether a long string surely holds no secret. Decoding costs more than searching, so only the stretches where one
 * could stand are decoded.
 */
export function isClean(written: string): boolean {
  if (hidesPlainCharacters(written)) return false;
  const stretches: Stretch[] = findRuns(written).map(({ start, end }) => ({ start: start - NEAR, end: end + NEAR }));
  for (const at of findMarks(written)) {
    const isFar = written[at] === "-" || written[at + 1] === "/";
    stretches.push(isFar ? { start: at - FAR, end: at + FAR } : lineAround(written, at));
  }
  stretches.sort((a, b) => a.start - b.start);
  let start = 0;
  let end = 0;
  for (const next of stretches) {
    if (next.start > end) {
      if (holdsSecret(written, start, end)) return false;
      start = next.start;
    }
    end = Math.max(end, next.end);
  }
  return !holdsSecret(written, start, end);
}

/** A name and its value share a line. */
function lineAround(written: string, at: number): Stretch {
  const from = Math.max(0, at - NEAR);
  const toLineEnd = written.slice(at, at + NEAR).indexOf("\\n");
  return {
    start: from + Math.max(0, written.slice(from, at).lastIndexOf("\\n")),
    end: at + (toLineEnd < 0 ? NEAR : toLineEnd + 2),
  };
}

function holdsSecret(written: string, start: number, end: number): boolean {
  const stretch = written.slice(outsideEscape(written, start), outsideEscape(written, end));
  return findCertain(decode(stretch)).length > 0;
}

/** A place at or shortly before `at` where the string can be cut. */
function outsideEscape(written: string, at: number): number {
  if (at >= written.length) return at;
  const from = Math.max(0, at - "\\u000".length);
  const backslash = written.slice(from, at).indexOf("\\");
  return backslash < 0 ? at : firstBackslash(written, from + backslash);
}

/** The start of the backslashes that stand just before `at`. */
function firstBackslash(written: string, at: number): number {
  let first = at;
  while (first > 0 && written[first - 1] === "\\") first--;
  return first;
}

/** Whether it writes `/` as `\/`, or ASCII as `\u0041`. The search is for the rarer character of each. */
function hidesPlainCharacters(written: string): boolean {
  const isEscaped = (at: number) => (at - firstBackslash(written, at)) % 2 === 1;
  for (let at = written.indexOf("/"); at >= 0; at = written.indexOf("/", at + 1)) {
    if (isEscaped(at)) return true;
  }
  for (let at = written.indexOf("00"); at >= 0; at = written.indexOf("00", at + 2)) {
    if (written[at - 1] === "u" && written.charAt(at + 2) < "8" && isEscaped(at - 1)) return true;
  }
  return false;
}
