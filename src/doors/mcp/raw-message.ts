import { parseJson } from "../../base/json/parse.ts";
import { childSpans, type Span } from "../../base/json/scan.ts";
import type { Json } from "../../base/json/value.ts";
import { type IdKey, isId, keyOf } from "./ids.ts";

export type Path = readonly string[];

/** A message that is looked into and edited in place, so that its other bytes and numbers stay as they came. */
export class RawMessage {
  readonly line: Buffer;
  /** Latin-1, which maps bytes to characters one to one. */
  private readonly text: string;
  private readonly members = new Map<number, Span[]>();

  constructor(line: Buffer) {
    this.line = line;
    this.text = line.toString("latin1");
  }

  /** Absent on a reply. */
  get method(): string | undefined {
    const method = this.read(["method"]);
    return typeof method === "string" ? method : undefined;
  }

  get isReply(): boolean {
    return !this.has(["method"]) && (this.has(["result"]) || this.has(["error"]));
  }

  has(path: Path): boolean {
    return this.find(path) !== undefined;
  }

  /** A value's own text, in the form that `with` takes. */
  source(path: Path): string | undefined {
    const span = this.find(path);
    return span && this.text.slice(span.start, span.end);
  }

  /** The text of each item of an array. */
  items(path: Path): string[] {
    const span = this.find(path);
    return span ? childSpans(this.text, span.start).map(({ start, end }) => this.text.slice(start, end)) : [];
  }

  read(path: Path): Json | undefined {
    const span = this.find(path);
    try {
      return span && parseJson(this.line.toString("utf8", span.start, span.end));
    } catch {
      return undefined;
    }
  }

  /** The id or token at a path, as a key for a `Map`. */
  key(path: Path): IdKey | undefined {
    const id = this.read(path);
    return isId(id) ? keyOf(id) : undefined;
  }

  /** The line with new text at each of these paths that it has. */
  with(...edits: [Path, string | undefined][]): Buffer {
    const spliced = edits
      .flatMap(([path, source]) => {
        const span = this.find(path);
        return span && source !== undefined ? [{ ...span, source }] : [];
      })
      .sort((a, b) => b.start - a.start)
      .reduce((text, { start, end, source }) => text.slice(0, start) + source + text.slice(end), this.text);
    return Buffer.from(spliced, "latin1");
  }

  private find(path: Path): Span | undefined {
    let span: Span | undefined;
    for (const name of path) {
      span = this.membersAt(span?.start ?? 0).findLast(({ key }) => key === name);
      if (!span) break;
    }
    return span;
  }

  private membersAt(start: number): Span[] {
    let members = this.members.get(start);
    if (!members) {
      const object = /\s*\{/y;
      object.lastIndex = start;
      members = object.test(this.text) ? childSpans(this.text, start) : [];
      this.members.set(start, members);
    }
    return members;
  }
}

/** JSON text in the form that `with` takes. */
export function toSource(json: string): string {
  return Buffer.from(json).toString("latin1");
}
