import { type ErrorCode, isAlias, isMap, isScalar, LineCounter, type ParsedNode, parseDocument } from "yaml";
import { plainLines } from "../../base/text.ts";
import type { Node, Position, Reading, Scalar } from "./spot.ts";
import { quoted } from "./wording.ts";

const MAX_CHARACTERS = 1_000_000;
const MAX_VALUES = 500_000;
const MAX_DEPTH = 64;

const TOO_DEEP = `This is nested more than ${MAX_DEPTH} levels deep. Flatten it.`;
const STAR = 'YAML reads a leading `*` as an alias. Put the text in quotes, as in "*.example.com" or "*": ask.';
const BANG = 'YAML reads a leading `!` as a tag, and policies have none. Put the text in quotes, as in "!args.draft".';
const SYNTAX =
  "This is not valid YAML or JSON. Check the indentation, commas, brackets and quotes here and just above.";
const INDENT = "Check that entries of one map or list start in the same column, and that each bracket is closed.";
const COLON = "Put a space after each key's `:`, line up the keys of one map, and quote text that holds `: `.";

// The parser's own messages can quote the text, which may hold a secret.
const SYNTAX_ERRORS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "A `\\` in double quotes starts an escape. Double it, or use single quotes, as in 'C:\\work'.",
  BAD_INDENT: `The indentation is wrong. ${INDENT}`,
  BAD_SCALAR_START: "YAML does not let text start with this character. Put the text in quotes.",
  BLOCK_AS_IMPLICIT_KEY: `A map cannot start here. ${COLON}`,
  MISSING_CHAR: "Something is missing here or just above: a closing quote or bracket, a comma, a `-`, or a `: `.",
  MULTILINE_IMPLICIT_KEY: `This key runs on to the next line. ${COLON}`,
  MULTIPLE_DOCS: "A second YAML document starts here. Remove the `---`, or move the rest to a file under `extends`.",
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAB_AS_INDENT: "YAML cannot be indented with tabs. Use spaces.",
  TAG_RESOLVE_FAILED: BANG,
};

const UNSEEN = String.raw`(?:(?! )\p{Z}|\p{Cf})`;
const UNSEEN_IN_KEY = new RegExp(UNSEEN, "u");
// Inside prose such a character is harmless; at an edge or after punctuation it stands for a space that YAML needs.
const UNSEEN_IN_VALUE = new RegExp(`(?:^|[:,-])${UNSEEN}|${UNSEEN}(?:#|$)`, "u");

/** Stops the reading of a file that is past a limit. */
class LimitReached extends Error {}

/** The tree of a YAML or JSON file, with aliases and merge keys applied, or undefined if it cannot be trusted. */
export function readDocument(reading: Reading): Node | undefined {
  const start = { line: 1, column: 1 };
  const { text } = reading.source;
  if (text.length > MAX_CHARACTERS) {
    reading.report(start, "This file is over 1,000,000 characters. Use patterns, or split it with `extends`.");
    return undefined;
  }
  if (text.includes("\0")) {
    reading.report(start, "This file is not UTF-8 text; it may be UTF-16. Save it as UTF-8.");
    return undefined;
  }
  const clean = plainLines(text);
  const fence = clean.search(/^```/m);
  if (fence >= 0) {
    const line = clean.slice(0, fence).split("\n").length;
    reading.report({ line, column: 1 }, "This is a Markdown code fence. Remove the lines that start with backticks.");
    return undefined;
  }
  const lineCounter = new LineCounter();
  const { contents, errors, warnings } = parseDocument(clean, {
    lineCounter,
    prettyErrors: false,
    schema: "core",
    resolveKnownTags: false,
    // The parser's own check takes quadratic time.
    uniqueKeys: false,
  });
  const builder = new TreeBuilder(reading, lineCounter);
  const root = builder.build(contents);
  // One slip sets off several errors, so a line keeps the first, and the builder's are the more exact.
  const explained = new Set(reading.problems.map(({ line }) => line));
  for (const { code, pos } of [...errors, ...warnings]) {
    const at = builder.position(pos[0]);
    if (!explained.has(at.line)) reading.report(at, clean[pos[0]] === "*" ? STAR : (SYNTAX_ERRORS[code] ?? SYNTAX));
    explained.add(at.line);
  }
  return errors.length + warnings.length > 0 || builder.misread ? undefined : root;
}

class TreeBuilder {
  /** The tree is not what its author meant, so checking it would give misleading errors. */
  misread = false;
  private readonly reading: Reading;
  private readonly lines: LineCounter;
  private readonly anchors = new Map<string, { node: Node; values: number }>();
  private values = 0;

  constructor(reading: Reading, lines: LineCounter) {
    this.reading = reading;
    this.lines = lines;
  }

  position(offset: number): Position {
    const { line, col } = this.lines.linePos(offset);
    return { line: Math.max(line, 1), column: Math.max(col, 1) };
  }

  build(contents: ParsedNode | null): Node | undefined {
    try {
      return this.node(contents, { line: 1, column: 1 }, 0);
    } catch (error) {
      if (error instanceof LimitReached) return undefined;
      throw error;
    }
  }

  private refuse(at: Position, message: string): void {
    this.misread = true;
    this.reading.report(at, message);
  }

  private count(values: number, at: Position, depth: number): void {
    this.values += values;
    if (this.values <= MAX_VALUES && depth <= MAX_DEPTH) return;
    this.refuse(at, depth > MAX_DEPTH ? TOO_DEEP : "Aliases make this file over 500,000 values long. Use fewer.");
    throw new LimitReached();
  }

  private node(parsed: ParsedNode | null, near: Position, depth: number, isKey = false): Node {
    if (parsed === null) return { content: null, text: "", at: near };
    const at = this.position(parsed.range[0]);
    if (isAlias(parsed)) {
      const anchored = this.anchors.get(parsed.source);
      if (!anchored) this.refuse(at, STAR);
      this.count(anchored?.values ?? 1, at, depth);
      return anchored?.node ?? { content: parsed.source, text: parsed.source, at };
    }
    const before = this.values;
    this.count(1, at, depth);
    if (parsed.tag !== undefined) this.refuse(at, BANG);
    const node: Node = { content: null, text: "", at };
    if (isScalar(parsed)) {
      node.content = parsed.value as Scalar;
      node.text = parsed.source;
      const slip = parsed.type === "PLAIN" ? typingSlip(parsed.source, isKey) : undefined;
      if (slip) this.refuse(at, slip);
    } else if (isMap(parsed)) {
      const pairs = parsed.items.map(({ key, value }): Pair => {
        const name = this.node(key, at, depth + 1, true);
        return [name, this.node(value, name.at, depth + 1)];
      });
      node.content = this.members(pairs);
    } else {
      node.content = parsed.items.map((item) => this.node(item, at, depth + 1));
    }
    if (parsed.anchor) this.anchors.set(parsed.anchor, { node, values: this.values - before });
    return node;
  }

  private members(pairs: Pair[]): Map<string, Node> {
    const members = new Map<string, Node>();
    const merged: Node[] = [];
    for (const [key, value] of pairs) {
      const first = members.get(key.text)?.keyAt;
      if (key.content !== null && typeof key.content === "object") {
        this.refuse(key.at, "A key must be text. Put it in quotes.");
      } else if (key.text === "<<") {
        merged.push(value);
      } else if (first) {
        this.reading.report(key.at, `${quoted(key.text)} is already set on line ${first.line}. Join the two entries.`);
      } else {
        members.set(key.text, { ...value, keyAt: key.at });
      }
    }
    for (const { content, at } of merged.flatMap((node) => (Array.isArray(node.content) ? node.content : node))) {
      if (!(content instanceof Map))
        this.refuse(at, "`<<` merges maps. Give it the alias of a map, as in `<<: *base`.");
      else for (const [name, member] of content) if (!members.has(name)) members.set(name, member);
    }
    return members;
  }
}

type Pair = [key: Node, value: Node];

/** Unquoted text that is valid YAML, and would silently mean something other than it seems to. */
function typingSlip(text: string, isKey: boolean): string | undefined {
  if (/^[\u2018-\u201F«»]/.test(text))
    return 'YAML does not read curly quotes as quotes. Retype them as straight ones (").';
  if ((isKey ? UNSEEN_IN_KEY : UNSEEN_IN_VALUE).test(text)) {
    return "There is a no-break space or an invisible character here. Retype the line with ordinary spaces.";
  }
  if (isKey ? /^\/[/*]/.test(text) : /^\/\/ | \/\/(?: |$)/.test(text))
    return "Comments start with `#`, not `//` or `/*`.";
  return undefined;
}
