import type { ChainedRecord, Head, StoredRow } from "../stores/store.ts";
import type { Tables, Tx } from "./tables.ts";

type Kind = keyof Tables;

/** A ledger's rows and heads in memory, so that rules can read a backup, and change it before it is restored. */
export class Image implements Tx {
  heads = new Map<string, Head>();
  readonly appended: ChainedRecord[] = [];
  private readonly kinds = new Map<string, Map<string, StoredRow>>();
  private readonly owned = new Map<string, Set<string>>();

  add(row: StoredRow): void {
    const { kind, key, owner } = row;
    this.kinds.set(kind, (this.kinds.get(kind) ?? new Map()).set(key, row));
    this.owned.set(`${kind} ${owner}`, (this.owned.get(`${kind} ${owner}`) ?? new Set()).add(key));
  }

  /** In the order in which each kind's were first put. */
  rows(): StoredRow[] {
    return [...this.kinds.values()].flatMap((rows) => [...rows.values()]);
  }

  *entries<Of extends Kind>(kind: Of): Generator<{ key: string; owner: string; row: Tables[Of] }> {
    for (const { key, owner, body } of this.kinds.get(kind)?.values() ?? [])
      yield { key, owner, row: JSON.parse(body) };
  }

  get isPruned(): boolean {
    return Boolean(this.kinds.get("anchor")?.size);
  }

  get<Of extends Kind>(kind: Of, key: string): Tables[Of] | undefined {
    const stored = this.kinds.get(kind)?.get(key);
    return stored && JSON.parse(stored.body);
  }

  list<Of extends Kind>(kind: Of, owner?: string): Tables[Of][] {
    if (owner === undefined) return Array.from(this.entries(kind), ({ row }) => row);
    return [...(this.owned.get(`${kind} ${owner}`) ?? [])].flatMap((key) => {
      const stored = this.kinds.get(kind)?.get(key);
      return stored?.owner === owner ? [JSON.parse(stored.body)] : [];
    });
  }

  head(chain: string): Head | undefined {
    return this.heads.get(chain);
  }

  record(): never {
    throw new Error("An image holds no records.");
  }

  put<Of extends Kind>(kind: Of, key: string, row: Tables[Of], owner = ""): void {
    this.add({ kind, key, owner, body: JSON.stringify(row) });
  }

  remove(kind: Kind, key: string): void {
    this.kinds.get(kind)?.delete(key);
  }

  append(record: ChainedRecord): void {
    this.appended.push(record);
    this.heads.set(record.chain, record);
  }

  removeRecordsThrough(): never {
    return this.record();
  }

  sync(): void {}
}
