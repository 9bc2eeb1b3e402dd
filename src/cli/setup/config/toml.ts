import { type AST, ParseError, parseTOML } from "toml-eslint-parser";
import { Config, withoutMark } from "./config.ts";
import { deletion, insertion, type Members, type Node, Raw, type Span, type Splice, type Written } from "./tree.ts";

/** TOML. A table that is made by headers or dotted keys has no text of its own, and so an empty span. */
export class TomlConfig extends Config {
  readonly root: Node;
  /** The members of inline tables. */
  private readonly braced = new Set<Node>();
  private readonly byKey = new Map<Node, Map<string, Node>>();

  constructor(text: string) {
    super(text);
    this.root = { kind: "table", keySpans: [], memberStart: 0, start: 0, end: 0, children: [] };
    for (const item of parse(text).body[0].body) {
      if (item.type === "TOMLKeyValue") this.assign(this.root, item);
      else this.open(item);
    }
  }

  protected reparse(text: string): Config {
    return new TomlConfig(text);
  }

  protected spellKey(key: string): string {
    return /^[\w-]+$/.test(key) ? key : this.inline(key);
  }

  protected inline(value: Written): string {
    if (value instanceof Raw) return value.text;
    if (Array.isArray(value)) return `[${value.map((item) => this.inline(item)).join(", ")}]`;
    if (typeof value !== "object" || value === null) return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
    return `{ ${this.spellMembers(value, "").join(", ")} }`;
  }

  add(table: Node, members: Members): Splice[] {
    const last = table.children.findLast((child) => child.end > child.start);
    if (last) return this.addAfter(last, members);
    if (table.end > table.start) return [insertion(table.start + 1, this.spellMembers(members, "").join(", "))];
    return this.addLines(table.end, this.spellMembers(members, ""));
  }

  addAfter(member: Node, members: Members): Splice[] {
    const dottedPrefix = this.text.slice(member.memberStart, member.keySpans[0]?.start);
    const added = this.spellMembers(members, dottedPrefix);
    if (this.braced.has(member)) return [insertion(member.end, `, ${added.join(", ")}`)];
    const indent = this.indentAt(member.memberStart);
    return this.addLines(
      member.end,
      added.map((line) => indent + line),
    );
  }

  remove(node: Node): Splice[] {
    if (node.end === node.start) return this.removeSpread(node);
    if (!this.braced.has(node)) return [this.removeLines(node.memberStart, node.end)];
    const before = this.beforeSpace(node.memberStart);
    if (this.text[before - 1] === ",") return [deletion(before - 1, node.end)];
    const comma = /^\s*, ?/.exec(this.text.slice(node.end))?.[0] ?? "";
    return [deletion(node.memberStart, node.end + comma.length)];
  }

  /** Codex rewrites an inline table as one with a header when it saves the file. */
  private removeSpread(table: Node): Splice[] {
    const headers = table.keySpans.filter(({ end }) => /^\s*\]/.test(this.text.slice(end, this.lineEnd(end))));
    const members = table.children.flatMap((child) => this.remove(child));
    return [...headers.map(({ start, end }) => this.removeLines(start, end)), ...members];
  }

  private removeLines(from: number, to: number): Splice {
    const start = this.lineStart(from);
    const lineBreak = /\r?\n$/.exec(this.text.slice(Math.max(start - 2, 0), start))?.[0] ?? "";
    return deletion(start - lineBreak.length, this.lineEnd(to));
  }

  private addLines(after: number, lines: string[]): Splice[] {
    return [insertion(this.lineEnd(after), lines.map((line) => this.newline + line).join(""))];
  }

  private spellMembers(members: Members, prefix: string): string[] {
    return Object.entries(members).map(([key, value]) => `${prefix}${this.spellKey(key)} = ${this.inline(value)}`);
  }

  private open({ key, kind, body }: AST.TOMLTable): void {
    let table = key.keys.reduce((parent, name) => this.descend(parent, name), this.root);
    if (kind === "array") {
      table.kind = "list";
      table = attach(table, key.range[1]);
    }
    table.start = table.end = key.range[1];
    for (const pair of body) this.assign(table, pair);
  }

  private assign(table: Node, { key, value, range, parent }: AST.TOMLKeyValue): void {
    const node = key.keys.reduce((holder, name) => this.descend(holder, name), table);
    node.memberStart = range[0];
    if (parent.type === "TOMLInlineTable") this.braced.add(node);
    this.fill(node, value);
  }

  private descend(from: Node, name: AST.TOMLBare | AST.TOMLQuoted): Node {
    const parent = from.kind === "list" ? (from.children.at(-1) as Node) : from;
    const key = name.type === "TOMLBare" ? name.name : name.value;
    const span: Span = { start: name.range[0], end: name.range[1] };
    const members = this.byKey.get(parent) ?? new Map<string, Node>();
    const node = members.get(key) ?? attach(parent, span.end, key);
    this.byKey.set(parent, members.set(key, node));
    node.keySpans.push(span);
    return node;
  }

  private fill(node: Node, value: AST.TOMLContentNode): void {
    [node.start, node.end] = value.range;
    if (value.type === "TOMLInlineTable") {
      for (const pair of value.body) this.assign(node, pair);
    } else if (value.type === "TOMLArray") {
      node.kind = "list";
      for (const item of value.elements) this.fill(attach(node, item.range[0]), item);
    } else {
      node.kind = "scalar";
      node.scalar = value.value instanceof Date ? null : value.value;
    }
  }
}

function parse(text: string): AST.TOMLProgram {
  // The parser lets some of these pass, and the hosts do not.
  if (/\r(?!\n)/.test(text)) throw new Error("it is not valid TOML (a line ends in a carriage return alone)");
  try {
    return parseTOML(withoutMark(text), { tomlVersion: "1.1" });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new Error(`it is not valid TOML (line ${error.lineNumber}: ${error.message.toLowerCase()})`);
  }
}

function attach(parent: Node, offset: number, key?: string): Node {
  const node: Node = {
    kind: "table",
    key,
    keySpans: [],
    memberStart: offset,
    start: offset,
    end: offset,
    parent,
    children: [],
  };
  parent.children.push(node);
  return node;
}
