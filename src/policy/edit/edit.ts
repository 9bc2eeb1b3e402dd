import { isMap, isScalar, isSeq, type Pair, type ParsedNode, parse, parseDocument, type YAMLMap } from "yaml";
import { sameJson } from "../../base/json/write.ts";
import { flow, isSettings, membersOf, type Setting, type Settings } from "./flow.ts";

/** A value to put at a path of keys, or to add to the list there. */
export interface Edit {
  path: readonly string[];
  value: Setting;
  appends?: boolean;
}

type Member = Pair<ParsedNode, ParsedNode | null>;

/**
 * A policy's text with one edit, and every other character as it was. Undefined if the edit would change anything else
 * too, as it would behind an anchor.
 */
export function applyEdit(text: string, edit: Edit): string | undefined {
  const mark = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const body = text.slice(mark.length);
  const edited = new Editor(body).apply(edit);
  if (edited === undefined) return undefined;
  const meant = withEdit(meaningOf(body), edit.path, edit);
  return sameJson(meaningOf(edited) ?? null, meant) ? mark + edited : undefined;
}

/** What a policy's text has at a path of keys. */
export function settingAt(text: string, path: readonly string[]): Setting | undefined {
  return path.reduce(memberOf, meaningOf(text.replace(/^\uFEFF/, "")));
}

function memberOf(holder: Setting | undefined, key: string): Setting | undefined {
  return isSettings(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
}

/** The parser does not take a lone carriage return for a line's end. This keeps every offset. */
const parsable = (text: string) => text.replace(/\r(?!\n)/g, "\n");

/** The parser's check for duplicate keys takes quadratic time, and a policy that loads has none. */
const PARSING = { merge: true, maxAliasCount: -1, logLevel: "error", uniqueKeys: false } as const;

function meaningOf(text: string): Setting | undefined {
  try {
    // Through JSON, so that an alias is a copy of its anchor and not the same object.
    return JSON.parse(JSON.stringify(parse(parsable(text), PARSING)));
  } catch {
    return undefined;
  }
}

function withEdit(old: Setting | undefined, [key, ...rest]: readonly string[], edit: Edit): Setting {
  if (key === undefined) return edit.appends ? [...[old ?? []].flat(), edit.value] : edit.value;
  return { ...(isSettings(old) && old), [key]: withEdit(memberOf(old, key), rest, edit) };
}

class Editor {
  private readonly text: string;
  private readonly root: ParsedNode | null;
  private readonly lineEnd: string;
  private readonly isJson: boolean;
  /** One level of indentation, as the file has it. */
  private readonly step: string;

  constructor(text: string) {
    this.text = text;
    this.root = parseDocument(parsable(text), { uniqueKeys: false }).contents;
    this.lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
    this.isJson = isMap(this.root) && this.root.flow === true;
    this.step = /^ +(?=[^\s#])/m.exec(text)?.[0] ?? "  ";
  }

  apply(edit: Edit): string | undefined {
    let node = this.root;
    for (const [depth, name] of edit.path.entries()) {
      if (!isMap(node)) return undefined;
      const map = node as YAMLMap.Parsed;
      const member = map.items.find(({ key }) => isScalar(key) && key.source === name);
      const value = withEdit(undefined, edit.path.slice(depth + 1), edit);
      const isSection = depth === 0 && isSettings(value);
      if (!member) return this.addMember(map, name, value, isSection);
      node = member.value;
      if (node === null || (isScalar(node) && node.value === null)) return this.fill(map, member, value, isSection);
    }
    if (!node) return undefined;
    const [start, end] = node.range;
    if (!edit.appends) return isScalar(node) ? this.splice(start, end, this.show(edit.value)) : undefined;
    if (isSeq(node)) {
      const spans = node.items.map(({ range }) => range);
      if (node.flow) return this.addInBrackets(node, spans.at(-1), this.show(edit.value), "");
      return this.addLines(spans.at(-1)?.[1] ?? end, [`${this.indentAt(start)}- ${this.show(edit.value)}`]);
    }
    if (!isScalar(node)) return undefined;
    // One value stands for a list of one. Inside brackets, plain text may need quotes.
    return this.splice(start, end, this.show([String(node.value), edit.value]));
  }

  private show(value: Setting): string {
    return flow(value, this.isJson);
  }

  private addMember(map: YAMLMap.Parsed, name: string, value: Setting, isSection: boolean): string {
    const last = map.items.at(-1);
    const span = last && ([last.key.range[0], endOf(last)] as const);
    const line = `${this.show(name)}: ${this.show(value)}`;
    if (map.flow || !span) return this.addInBrackets(map, span, line, " ");
    const indent = this.indentAt(span[0]);
    if (!isSection) return this.addLines(span[1], [indent + line]);
    // Indented comments after the last section belong to it.
    const comments = /^[^\r\n]*(?:(?:\r\n?|\n) +#[^\r\n]*)*/.exec(this.text.slice(span[1] - 1))?.[0].length ?? 1;
    return this.addLines(span[1] - 1 + comments, [`${indent}${name}:`, ...this.section(indent, value as Settings)]);
  }

  /** Gives a value to a key that has none. */
  private fill(map: YAMLMap.Parsed, member: Member, value: Setting, isSection: boolean): string {
    const [start = 0, end = 0] = member.value?.range ?? [];
    if (end > start) return this.splice(start, end, this.show(value));
    const afterColon = this.text.indexOf(":", member.key.range[1]) + 1;
    if (map.flow || !isSection) return this.splice(afterColon, afterColon, ` ${this.show(value)}`);
    return this.addLines(afterColon, this.section(this.indentAt(member.key.range[0]), value as Settings));
  }

  private section(indent: string, members: Settings): string[] {
    return membersOf(members).map(([key, value]) => `${indent}${this.step}${this.show(key)}: ${this.show(value)}`);
  }

  /** Adds an item to `[…]` or `{…}`: on a line of its own if the last one has that, and else beside it. */
  private addInBrackets(
    holder: ParsedNode,
    last: readonly number[] | undefined,
    item: string,
    padding: string,
  ): string {
    const [open, close] = holder.range;
    const [start, end] = last ?? [];
    if (start === undefined || end === undefined) return this.splice(open + 1, open + 1, padding + item + padding);
    const isAlone = /^\s*$/.test(this.text.slice(this.lineStart(start), start)) && this.endOfLine(end) < close;
    if (!isAlone) return this.splice(end, end, `, ${item}`);
    const hasComma = /^\s*,/.test(this.text.slice(end, close));
    const added = this.addLines(end, [this.text.slice(this.lineStart(start), start) + item + (hasComma ? "," : "")]);
    return hasComma ? added : `${added.slice(0, end)},${added.slice(end)}`;
  }

  /** Adds lines below the one that holds the character before `end`. */
  private addLines(end: number, lines: readonly string[]): string {
    const at = this.endOfLine(this.text.slice(0, end).replace(/(?:\r\n?|\n)$/, "").length);
    return this.splice(at, at, lines.map((line) => this.lineEnd + line).join(""));
  }

  private lineStart(at: number): number {
    return Math.max(this.text.lastIndexOf("\n", at), this.text.lastIndexOf("\r", at)) + 1;
  }

  private endOfLine(at: number): number {
    return at + this.text.slice(at).search(/[\r\n]|$/);
  }

  private indentAt(at: number): string {
    return /^ */.exec(this.text.slice(this.lineStart(at), at))?.[0] ?? "";
  }

  private splice(start: number, end: number, text: string): string {
    return this.text.slice(0, start) + text + this.text.slice(end);
  }
}

/** Where a member's own text ends. The parser counts the comments below a block as part of it. */
function endOf({ key, value }: Member): number {
  return value && value.range[1] > value.range[0] ? endOfNode(value) : key.range[1];
}

function endOfNode(node: ParsedNode): number {
  if (isMap(node) && !node.flow) return endOf(node.items.at(-1) as Member);
  return isSeq(node) && !node.flow ? endOfNode(node.items.at(-1) as ParsedNode) : node.range[1];
}
