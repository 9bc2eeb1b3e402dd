import { messageOf } from "../../base/errors.ts";
import { Fault, work } from "./work.ts";

const MAX_PATTERN_LENGTH = 4096;
const MAX_EXPANDED_LENGTH = 10_000;
/** Quoted text, an escape, a class, a counted repeat with its numbers, or one character. */
const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{\w+\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\[]|\[(?!:\^?\w+:\]))*\]|\{(\d+)(?:,(\d*))?\}|./gs;

/** A regular expression that runs in linear time and counts towards the limit on work. */
export interface Pattern {
  source: string;
  /** A measure of what it cost to compile. */
  cost: number;
  /** Whether it matches anywhere in the text. */
  test(text: string): boolean;
}

/** CEL's patterns are written in RE2's syntax and JSON Schema's in JavaScript's. Throws a `Fault` for a bad one. */
export async function compilePattern(source: string, syntax: "re2" | "javascript"): Promise<Pattern> {
  const { RE2JS } = await import("re2js");
  if (source.length > MAX_PATTERN_LENGTH) throw new Fault(`it is over ${MAX_PATTERN_LENGTH} characters long`);
  let program: InstanceType<typeof RE2JS>;
  let cost: number;
  try {
    // Leading flags such as `(?i)` are not JavaScript, but Go and Python servers use them.
    const isRe2 = syntax === "re2" || /^\(\?[ims]+\)/.test(source);
    const re2 = isRe2 ? source : RE2JS.translateRegExp(new RegExp(source));
    const [length, folding] = [expandedLength(re2), foldingCost(re2)];
    if (length > MAX_EXPANDED_LENGTH) throw new Error("it repeats too much. Use `+` or `*`");
    if (folding > MAX_EXPANDED_LENGTH) throw new Error("it ignores case over too many wide ranges. Drop `(?i)`");
    cost = length + folding;
    program = RE2JS.compile(re2);
  } catch (error) {
    throw new Fault(
      /\(\?<?[=!]|\\[1-9k]/.test(source)
        ? "look-arounds and back-references are not supported, since they cannot run in linear time"
        : messageOf(error).replace(/^error parsing regexp: |^Invalid regular expression: .*: /s, ""),
    );
  }
  const size = program.programSize();
  return {
    source,
    cost,
    test(text) {
      // At worst every instruction runs for every character.
      work(10 + Math.floor((text.length * size) / 16));
      return program.test(text);
    },
  };
}

/** About how long the pattern is with its counted repeats written out. Compiling a huge one to find out takes seconds. */
function expandedLength(source: string): number {
  const groupStarts: number[] = [];
  let total = 0;
  let last = 0;
  for (const [token, least, most] of source.matchAll(TOKEN)) {
    if (token === "(") groupStarts.push(total);
    else if (token === ")") last = total - (groupStarts.pop() ?? 0);
    else if (least) total += last * Math.min(Number(most || least), MAX_EXPANDED_LENGTH);
    else {
      last = token.startsWith("\\Q") ? token.length : 1;
      total += last;
    }
  }
  return total;
}

/** To ignore case, the compiler visits every character of a range, up to the last one that has a case. */
function foldingCost(source: string): number {
  if (!/\(\?[a-zA-Z]*i/.test(source)) return 0;
  let characters = 0;
  for (const [, hex, end = ""] of source.matchAll(/-(?:\\x\{([\da-f]+)\}|\\?([^\0-\x7f]))/giu)) {
    characters += Math.min(hex ? Number.parseInt(hex, 16) : (end.codePointAt(0) ?? 0), 0x1f000);
  }
  return characters / 128;
}
