import { messageOf } from "../../base/errors.ts";
import { Fault, work } from "./work.ts";

const MAX_PATTERN_LENGTH = 4096;
const MAX_PROGRAM_SIZE = 20_000;

/** A regular expression that runs in linear time and counts towards the limit on work. */
export interface Pattern {
  source: string;
  /** A measure of what it cost to compile and costs to run. */
  size: number;
  /** Whether it matches anywhere in the text. */
  test(text: string): boolean;
}

/** CEL's patterns are written in RE2's syntax and JSON Schema's in JavaScript's. Throws a `Fault` for a bad one. */
export async function compilePattern(source: string, syntax: "re2" | "javascript"): Promise<Pattern> {
  const { RE2JS } = await import("re2js");
  if (source.length > MAX_PATTERN_LENGTH) throw new Fault(`it is over ${MAX_PATTERN_LENGTH} characters long`);
  let program: InstanceType<typeof RE2JS>;
  try {
    // Leading flags such as `(?i)` are not JavaScript, but Go and Python servers use them.
    const isRe2 = syntax === "re2" || /^\(\?[ims]+\)/.test(source);
    program = RE2JS.compile(isRe2 ? source : RE2JS.translateRegExp(new RegExp(source)));
  } catch (error) {
    throw new Fault(
      /\(\?<?[=!]|\\[1-9k]/.test(source)
        ? "look-arounds and back-references are not supported, since they cannot run in linear time"
        : messageOf(error).replace(/^error parsing regexp: |^Invalid regular expression: .*: /s, ""),
    );
  }
  const size = program.programSize();
  if (size > MAX_PROGRAM_SIZE) throw new Fault("it repeats too much. Use `+` or `*`, and limit the length apart");
  return {
    source,
    size,
    test(text) {
      // At worst every instruction runs for every character.
      work(10 + Math.floor((text.length * size) / 16));
      return program.test(text);
    },
  };
}
