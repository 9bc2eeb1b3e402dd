import { hash } from "node:crypto";
import type { Head, StoredRow } from "../store.ts";

// A cell is anything that a rule can read: a row, a list, a head or a record. The database gives each as one text, and
// checks a copy by its digest. So a copy is never trusted, and no restart, restore or edit can make a stale one pass.

/** An index entry holds about 2,700 bytes. */
const LONGEST_NAME = 400;

/** PostgreSQL's text holds neither NUL nor half a surrogate pair. This also keeps tabs and line breaks out of names. */
export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
export const unescaped = (text: string): string => JSON.parse(`"${text}"`);

function nameOf(sort: string, kind: string, text: string): string {
  const name = escaped(text);
  return `${sort}\t${kind}\t${name.length > LONGEST_NAME ? `\t${hash("sha256", name)}` : name}`;
}

export const rowName = (kind: string, key: string): string => nameOf("r", kind, key);
export const listName = (kind: string, owner?: string): string =>
  owner === undefined ? `k\t${kind}` : nameOf("o", kind, owner);
export const headName = (chain: string): string => `h\t${chain}`;
export const isHead = (name: string): boolean => name.startsWith("h");
export const recordName = (chain: string, seq: number): string => `s\t${chain}\t${seq}`;

/** The kind, if the name is a row's. */
export function kindOfRow(name: string): string | undefined {
  return name.startsWith("r") ? name.split("\t")[1] : undefined;
}

/** A row as the columns `cell, list, kind, key, owner, body`. */
export function columnsOf({ kind, key, owner, body }: StoredRow): string[] {
  return [rowName(kind, key), listName(kind, owner), kind, escaped(key), escaped(owner), body];
}

export class Cell {
  /** Lines, as `gatelatch.stale` joins them. Null if there is nothing. */
  readonly content: string | null;
  #digest: string | undefined;
  #row: unknown;
  #members: [name: string, row: Cell][] | undefined;

  constructor(content: string | null) {
    this.content = content;
  }

  static ofRow(list: string, body: string): Cell {
    return new Cell(`${list}\n${body}`);
  }

  static ofHead({ seq, hash }: Head): Cell {
    return new Cell(`${seq}\n${hash}`);
  }

  get digest(): string {
    this.#digest ??= this.content === null ? "" : hash("sha256", this.content, "base64");
    return this.#digest;
  }

  /** A row's list, a head's number or a record's hash. */
  get first(): string | undefined {
    return this.content?.slice(0, this.content.indexOf("\n"));
  }

  get rest(): string | undefined {
    return this.content?.slice(this.content.indexOf("\n") + 1);
  }

  get row(): unknown {
    if (this.content !== null) this.#row ??= JSON.parse(this.rest as string);
    return this.#row;
  }

  /** A list's rows. */
  get members(): [name: string, row: Cell][] {
    this.#members ??= Array.from(this.content?.matchAll(/(r\t[^\n]*)\n([^\n]*\n[^\n]*)/g) ?? [], ([, name, row]) => [
      name as string,
      new Cell(row as string),
    ]);
    return this.#members;
  }
}

export const NOTHING = new Cell(null);

/** Cells as the database gives them. */
export type Contents = [name: string, content: string | null][];

/** A list brings its rows with it. */
export function cellsOf(contents: Contents): Map<string, Cell> {
  const cells = new Map<string, Cell>();
  for (const [name, content] of contents) {
    const cell = content === null ? NOTHING : new Cell(content);
    cells.set(name, cell);
    if (/^[ko]/.test(name)) for (const [member, row] of cell.members) cells.set(member, row);
  }
  return cells;
}
