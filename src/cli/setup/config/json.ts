import {
  createScanner,
  type Node as Parsed,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser/lib/esm/main.js";
import { Config, withoutMark } from "./config.ts";
import { deletion, insertion, type Members, type Node, Raw, type Splice, type Written } from "./tree.ts";

/** JSON, with comments and trailing commas. */
export class JsonConfig extends Config {
  readonly root: Node;
  private readonly step: string;

  constructor(text: string) {
    super(text);
    const errors: ParseError[] = [];
    const parsed = parseTree(withoutMark(text), errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error) {
      const line = text.slice(0, error.offset).split(/\r\n|\r|\n/).length;
      const what = printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&");
      throw new Error(`it is not valid JSON (line ${line}: ${what.toLowerCase()})`);
    }
    if (parsed?.type !== "object") throw new Error("it does not hold a JSON object");
    this.root = convert(parsed, undefined);
    const [first] = this.root.children;
    this.step = first && this.startsLine(first.memberStart) ? this.indentAt(first.memberStart) : "  ";
  }

  protected reparse(text: string): Config {
    return new JsonConfig(text);
  }

  protected spellKey(key: string): string {
    return JSON.stringify(key);
  }

  protected inline(value: Written): string {
    if (value instanceof Raw) return value.text;
    if (Array.isArray(value)) return `[${value.map((item) => this.inline(item)).join(", ")}]`;
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    return `{ ${this.spellMembers(value, undefined).join(", ")} }`;
  }

  add(table: Node, members: Members): Splice[] {
    return this.extend(table, (indent) => this.spellMembers(members, indent));
  }

  append(list: Node, item: Written): Splice[] {
    return this.extend(list, (indent) => [this.spell(item, indent)]);
  }

  addAfter(member: Node, members: Members): Splice[] {
    const parent = member.parent as Node;
    if (member === parent.children.at(-1)) return this.add(parent, members);
    const comma = this.commaAfter(member) as number;
    const lineEnd = this.lineEnd(comma);
    const endsLine = /^,\s*(?:\/\/.*)?$/.test(this.text.slice(comma, lineEnd));
    const indent = endsLine ? this.indentAt(member.memberStart) : undefined;
    const gap = endsLine ? this.newline + indent : " ";
    const added = this.spellMembers(members, indent).map((text) => `${gap}${text},`);
    return [insertion(endsLine ? lineEnd : comma + 1, added.join(""))];
  }

  remove(node: Node): Splice[] {
    const siblings = (node.parent as Node).children;
    const previous = siblings[siblings.indexOf(node) - 1];
    const own = this.commaAfter(node);
    const comma = own ?? (previous && this.commaAfter(previous));
    const rest = () => this.text.slice(node.end, this.lineEnd(node.end));
    // The line break before it may be what ends a comment.
    const sharesLine = this.startsLine(node.memberStart) && !/^\s*(?:,\s*)?(?:\/\/.*)?$/.test(rest());
    const start = sharesLine ? node.memberStart : this.beforeSpace(node.memberStart);
    return [deletion(start, node.end), ...(comma === undefined ? [] : [deletion(comma, comma + 1)])];
  }

  /** `spell` gets the new entries' indent, or none where they share a line with their siblings. */
  private extend(holder: Node, spell: (indent: string | undefined) => string[]): Splice[] {
    const last = holder.children.at(-1);
    const close = holder.end - 1;
    const isSpread = this.startsLine(close);
    const comma = last && this.commaAfter(last);
    if (last && !isSpread) {
      const entries = spell(undefined).join(", ");
      return [comma === undefined ? insertion(last.end, `, ${entries}`) : insertion(comma + 1, ` ${entries},`)];
    }

    const outer = this.indentAt(holder.start);
    const place = this.beforeSpace(close);
    const indent = last && this.startsLine(last.memberStart) ? this.indentAt(last.memberStart) : outer + this.step;
    const gap = this.newline + indent;
    const text = gap + spell(indent).join(`,${gap}`);
    if (!last) return [insertion(place, isSpread ? text : text + this.newline + outer)];
    if (comma !== undefined) return [insertion(place, `${text},`)];
    return [insertion(last.end, ","), insertion(place, text)];
  }

  private spellMembers(members: Members, indent: string | undefined): string[] {
    return Object.entries(members).map(([key, value]) => `${this.spellKey(key)}: ${this.spell(value, indent)}`);
  }

  private spell(value: Written, indent: string | undefined): string {
    const isFlat = (item: Written) => item instanceof Raw || typeof item !== "object" || item === null;
    if (indent === undefined || isFlat(value) || (Array.isArray(value) && value.every(isFlat))) {
      return this.inline(value);
    }
    const inner = indent + this.step;
    const [open, entries, close] = Array.isArray(value)
      ? ["[", value.map((item) => this.spell(item, inner)), "]"]
      : ["{", this.spellMembers(value as Members, inner), "}"];
    return open + entries.map((entry) => this.newline + inner + entry).join(",") + this.newline + indent + close;
  }

  private commaAfter({ end }: Node): number | undefined {
    const scanner = createScanner(this.text, true);
    scanner.setPosition(end);
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  }
}

function convert(parsed: Parsed, parent: Node | undefined): Node {
  const [name, value] = (parsed.type === "property" ? parsed.children : [undefined, parsed]) as [
    Parsed | undefined,
    Parsed,
  ];
  const node: Node = {
    kind: value.type === "object" ? "table" : value.type === "array" ? "list" : "scalar",
    scalar: value.value,
    key: name?.value,
    keySpans: name ? [{ start: name.offset, end: name.offset + name.length }] : [],
    memberStart: parsed.offset,
    start: value.offset,
    end: value.offset + value.length,
    parent,
    children: [],
  };
  node.children = value.children?.map((child) => convert(child, node)) ?? [];
  return node;
}
