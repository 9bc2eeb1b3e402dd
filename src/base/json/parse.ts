import { parseWithEscapedKeys } from "./escaped-keys.ts";
import { COLON, closes, opens, QUOTE, stringEnd } from "./scan.ts";
import { ExactNumber, type Json, type JsonObject, readNumber } from "./value.ts";

export const MAX_DEPTH = 128;
export const MAX_NUMBER_LENGTH = 1000;

export class JsonError extends Error {
  override name = "JsonError";
  /** `syntax` is not JSON at all; the others are JSON that readers disagree on, or that is past a limit. */
  readonly kind: "syntax" | "ambiguous" | "limit";

  constructor(kind: JsonError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/**
 * Reads JSON that can mean only one thing: duplicate keys are refused, and no number is rounded.
 * Messages never quote the text, which may hold a secret.
 */
export function parseJson(text: string): Json {
  const found = survey(text, MAX_DEPTH, MAX_NUMBER_LENGTH);
  const value = parseNative(text, found);
  // JSON.parse keeps one of each set of duplicates, so any duplicate leaves fewer keys than the text had.
  if (countKeys(value) !== found.members) throw new JsonError("ambiguous", "an object has the same key twice");
  return restoreNumbers(value, text, found);
}

/** Reads back what `writeJson` wrote. That may be past the limits: `1e20` is longer when it is spelt out. */
export function parseWrittenJson(text: string): Json {
  const found = survey(text, Infinity, Infinity);
  return restoreNumbers(parseNative(text, found), text, found);
}

function restoreNumbers(value: Json, text: string, found: Survey): Json {
  const { inexact } = found;
  return inexact.length === 0 ? value : withExactNumbers(value, parseNative(quoteNumbers(text, inexact), found));
}

function parseNative(text: string, { hasEscapedKey }: Survey): Json {
  try {
    const value: Json = JSON.parse(text);
    return hasEscapedKey ? parseWithEscapedKeys(text) : value;
  } catch (error) {
    const position = /at position (\d+)/.exec((error as Error).message)?.[1];
    throw new JsonError("syntax", `not valid JSON${position ? ` at character ${Number(position) + 1}` : ""}`);
  }
}

type Range = [start: number, end: number];

interface Survey {
  members: number;
  /** The numbers that a double would change. */
  inexact: Range[];
  hasEscapedKey: boolean;
}

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

function survey(text: string, maxDepth: number, maxNumber: number): Survey {
  const inexact: Range[] = [];
  let members = 0;
  let depth = 0;
  let hasEscapedKey = false;
  let stringStart = 0;
  let backslash = text.indexOf("\\");
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      stringStart = at;
      at = stringEnd(text, at);
    } else if (code === COLON) {
      members++;
      if (backslash >= 0 && backslash < stringStart) backslash = text.indexOf("\\", stringStart);
      hasEscapedKey ||= backslash >= 0 && backslash < at;
    } else if (closes(code)) depth--;
    else if (opens(code)) {
      if (++depth > maxDepth) throw new JsonError("limit", `nested more than ${maxDepth} levels deep`);
    } else if (isDigit(code) || code === 0x2d) {
      const start = at;
      let exponent = false;
      for (let next = text.charCodeAt(at + 1); ; next = text.charCodeAt(++at + 1)) {
        if ((next | 0x20) === 0x65) exponent = true;
        else if (!isDigit(next) && next !== 0x2e && next !== 0x2d && next !== 0x2b) break;
      }
      const length = at + 1 - start;
      if (length > maxNumber) throw new JsonError("limit", `a number is over ${maxNumber} characters`);
      // A double holds any 15 digits.
      if ((exponent || length > 15) && readNumber(text.slice(start, at + 1)) instanceof ExactNumber) {
        inexact.push([start, at + 1]);
      }
    }
  }
  return { members, inexact, hasEscapedKey };
}

function countKeys(value: Json | undefined): number {
  if (typeof value !== "object" || value === null) return 0;
  let count = 0;
  if (Array.isArray(value)) {
    for (const item of value) count += countKeys(item);
    return count;
  }
  for (const key of Object.keys(value)) {
    // Some readers turn every lone surrogate into U+FFFD, which can make two keys one.
    if (!key.isWellFormed()) throw new JsonError("ambiguous", "a key holds half of a surrogate pair");
    count += 1 + countKeys((value as JsonObject)[key]);
  }
  return count;
}

function quoteNumbers(text: string, ranges: Range[]): string {
  let quoted = "";
  let copied = 0;
  for (const [start, end] of ranges) {
    quoted += `${text.slice(copied, start)}"${text.slice(start, end)}"`;
    copied = end;
  }
  return quoted + text.slice(copied);
}

/** Wherever `value` has a number and its twin has a string, the twin holds that number's own text. */
function withExactNumbers(value: Json, twin: Json): Json {
  if (typeof value === "number" && typeof twin === "string") return readNumber(twin);
  if (typeof value !== "object" || value === null) return value;
  const [members, twins] = [value as JsonObject, twin as JsonObject];
  for (const key of Object.keys(members)) members[key] = withExactNumbers(members[key] as Json, twins[key] as Json);
  return value;
}
