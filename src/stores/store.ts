/** The newest record of a chain. */
export interface Head {
  seq: number;
  hash: string;
}

export interface ChainedRecord extends Head {
  chain: string;
  /** JSON text, stored exactly as it was hashed. */
  body: string;
}

export interface StoredRecord extends ChainedRecord {
  /** Its place among the records of all chains. */
  position: number;
}

/** A consistent view of the store. `Tables` maps each kind of row to its JSON shape. Rows must not be mutated. */
export interface Reader<Tables> {
  get<Kind extends keyof Tables & string>(kind: Kind, key: string): Tables[Kind] | undefined;
  /** Every row of a kind, or only those that were put with this owner, in the order in which they were first put. */
  list<Kind extends keyof Tables & string>(kind: Kind, owner?: string): Tables[Kind][];
  head(chain: string): Head | undefined;
  record(chain: string, seq: number): ChainedRecord | undefined;
}

/** Sees its own writes. They are committed together, or not at all. */
export interface Transaction<Tables> extends Reader<Tables> {
  /** A row is always put with the same owner, until it is removed. */
  put<Kind extends keyof Tables & string>(kind: Kind, key: string, row: Tables[Kind], owner?: string): void;
  remove(kind: keyof Tables & string, key: string): void;
  append(record: ChainedRecord): void;
  /** The rule itself may still see them. */
  removeRecordsThrough(position: number): void;
  /** Asks that the commit reach the disk before it is reported, and so survive a power cut. */
  sync(): void;
}

export interface RecordQuery {
  after: number;
  through?: number | undefined;
  limit: number;
  chains?: string[] | undefined;
  /** Pieces of text that the body must hold. */
  containing?: string[] | undefined;
  /** Text that the body must hold, with ASCII letters in either case. */
  mentioning?: string | undefined;
  /** Text that the body must not sort before, byte by byte. A body starts with its time. */
  atLeast?: string | undefined;
}

export interface StoredRow {
  kind: string;
  key: string;
  /** Empty if it was put with none. */
  owner: string;
  /** JSON text. */
  body: string;
}

/** A piece of a store's contents. Rows come first, in the order of first putting, and then records, by position. */
export type Portion = { rows: StoredRow[] } | { records: StoredRecord[] };

/**
 * Loads and commits; it knows none of the ledger's rules. A rule is a synchronous function that acts only through
 * its argument, so a store may interrupt it and run it again: against a cache, after a load, or after a conflict.
 * Failures of the store itself are a `GatelatchError` with the code `store_unavailable`.
 */
export interface Store<Tables> {
  /** The time that all who share the store go by, in epoch milliseconds. */
  readonly clock: () => number;
  transact<Result>(rule: (transaction: Transaction<Tables>) => Result): Promise<Result>;
  /** Offered by a store that queues rules and groups their commits itself. Under load, these give way to the others. */
  transactRoutine?<Result>(rule: (transaction: Transaction<Tables>) => Result): Promise<Result>;
  read<Result>(rule: (reader: Reader<Tables>) => Result): Promise<Result>;
  /** Changes whenever a row does, and is 0 until the first one is written. Appending records leaves it alone. */
  revision(): Promise<number>;
  /** Offered by a store that can say when the revision may have changed, until it is closed. It can miss a change. */
  watch?(onChange: () => void): void;
  /** No record will ever be added at or before it. Positions may have gaps. */
  lastPosition(): Promise<number>;
  /** Records in order of position, up to `lastPosition`. */
  records(query: RecordQuery): Promise<StoredRecord[]>;
  /** Everything, as it stood at one moment. Writers carry on meanwhile. */
  dump(): AsyncGenerator<Portion>;
  /** Fills a store that has never been written, with all of a dump or none of it. Any other store is `refused`. */
  load(portions: AsyncIterable<Portion>): Promise<void>;
  /** What the store's own consistency check finds wrong. */
  faults(): Promise<string[]>;
  /** What to tell the operator when the ledger finds this store's contents damaged. */
  damaged(problem: string): Error;
  close(): Promise<void>;
}
