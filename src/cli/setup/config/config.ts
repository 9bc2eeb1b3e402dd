import { deletion, insertion, type Members, type Node, Raw, type Splice, spliced, type Written } from "./tree.ts";

/**
 * A parsed config file. Its methods give splices that touch only the text concerned, and each way of adding has a way
 * of removing that takes out the same characters.
 */
export abstract class Config {
  readonly text: string;
  abstract readonly root: Node;
  protected readonly newline: string;

  constructor(text: string) {
    this.text = text;
    this.newline = /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
  }

  protected abstract reparse(text: string): Config;
  /** A value on one line. */
  protected abstract inline(value: Written): string;
  protected abstract spellKey(key: string): string;

  /** Adds members to a table, after its last. */
  abstract add(table: Node, members: Members): Splice[];
  abstract addAfter(member: Node, members: Members): Splice[];
  abstract remove(node: Node): Splice[];

  edited(splices: Splice[]): Config {
    const text = spliced(this.text, splices);
    return text === this.text ? this : this.reparse(text);
  }

  raw({ start, end }: Node): Raw {
    return new Raw(this.text.slice(start, end));
  }

  replace({ start, end }: Node, value: Written): Splice[] {
    return [{ start, end, text: this.inline(value) }];
  }

  rename({ keySpans }: Node, key: string): Splice[] {
    return keySpans.map((span) => ({ ...span, text: this.spellKey(key) }));
  }

  /** Puts items, all on one line, at the start of a list. */
  prepend(list: Node, items: Written[]): Splice[] {
    const text = items.map((item) => this.inline(item)).join(", ");
    const [first] = list.children;
    if (!first) return [insertion(list.start + 1, text)];
    const gap = this.startsLine(first.start) ? this.newline + this.indentAt(first.start) : "";
    return [gap ? insertion(list.start + 1, `${gap}${text},`) : insertion(list.start + 1, `${text}, `)];
  }

  /** Takes out what `prepend` put in: the items up to and with `last`. */
  removeThrough(list: Node, last: Node): Splice[] {
    const comma = /^\s*, ?/.exec(this.text.slice(last.end, list.end))?.[0] ?? "";
    const first = list.children[0] as Node;
    const isBare = this.text.slice(list.start + 1, first.start).trim() === "";
    // Only items that share the bracket's line were given a space after them.
    const kept = comma.endsWith(" ") && this.startsLine(first.start) ? 1 : 0;
    return [deletion(isBare ? list.start + 1 : first.start, last.end + comma.length - kept)];
  }

  protected lineStart(offset: number): number {
    let start = offset;
    while (start > 0 && !/[\r\n\uFEFF]/.test(this.text.charAt(start - 1))) start--;
    return start;
  }

  protected lineEnd(offset: number): number {
    const rest = /[^\r\n]*/y;
    rest.lastIndex = offset;
    rest.test(this.text);
    return rest.lastIndex;
  }

  protected indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStart(offset), offset))?.[0] ?? "";
  }

  protected startsLine(offset: number): boolean {
    return /[\r\n]/.test(this.text.slice(this.beforeSpace(offset), offset));
  }

  protected beforeSpace(offset: number): number {
    let start = offset;
    while (/[ \t\r\n]/.test(this.text.charAt(start - 1))) start--;
    return start;
  }
}

/** A byte-order mark as a space, so that a parser's offsets still fit the text. */
export function withoutMark(text: string): string {
  return text.replace(/^\uFEFF/, " ");
}
