import type { ChainedRecord, StoredRow } from "../store.ts";
import { Cell, headName, NOTHING } from "./cells.ts";

export interface Put extends StoredRow {
  cell: Cell;
}

/** Writes that have yet to be committed. Removals are made first. Rows go by the names of their cells. */
export class Changes {
  readonly removals = new Set<string>();
  readonly puts = new Map<string, Put>();
  readonly records: ChainedRecord[] = [];
  /** What the rows and heads that it touches will hold. */
  readonly cells = new Map<string, Cell>();
  removeThrough = 0;
  /** Characters to be sent. */
  size = 0;

  get changesRows(): boolean {
    return this.removals.size + this.puts.size > 0;
  }

  put(name: string, put: Put): void {
    this.puts.set(name, put);
    this.cells.set(name, put.cell);
    this.size += put.body.length;
  }

  remove(name: string): void {
    this.puts.delete(name);
    this.removals.add(name);
    this.cells.set(name, NOTHING);
  }

  append(record: ChainedRecord): void {
    this.records.push(record);
    this.cells.set(headName(record.chain), Cell.ofHead(record));
    this.size += record.body.length;
  }

  absorb(later: Changes): void {
    for (const name of later.removals) this.remove(name);
    for (const [name, put] of later.puts) this.put(name, put);
    for (const record of later.records) this.append(record);
    this.removeThrough = Math.max(this.removeThrough, later.removeThrough);
  }

  /** Brings the rows of a list up to date. */
  applyTo(members: Map<string, Cell>, kind: string, owner: string | undefined): void {
    for (const name of this.removals) members.delete(name);
    for (const [name, put] of this.puts) {
      if (put.kind === kind && (owner === undefined || put.owner === owner)) members.set(name, put.cell);
      else members.delete(name);
    }
  }
}
