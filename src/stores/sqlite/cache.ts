import type { ChainedRecord, Head, Transaction } from "../store.ts";

const MAX_ROWS = 50_000;
const MAX_HEADS = 10_000;

/** Rows and heads as this process last saw them, at one revision of the store. An absent row is `null`. */
export class Cache {
  revision = -1;
  /** The last record that `heads` takes account of, and the last that `places` does. */
  position = -1;
  indexed = -1;
  /** Holds every chain that has a record between those two, so none can be dropped alone. */
  readonly heads = new Map<string, Head | null>();
  private readonly kinds = new Map<string, Map<string, unknown>>();

  rows(kind: string): Map<string, unknown> {
    let rows = this.kinds.get(kind);
    if (!rows || rows.size > MAX_ROWS) {
      rows = new Map();
      this.kinds.set(kind, rows);
    }
    return rows;
  }

  /** For the start of a transaction, since within one a head must not be forgotten. */
  trimHeads(): void {
    if (this.heads.size > MAX_HEADS) this.forgetHeads();
  }

  forgetHeads(): void {
    this.heads.clear();
    this.position = -1;
  }

  reset(revision = -1): void {
    this.revision = revision;
    this.forgetHeads();
    this.kinds.clear();
  }
}

const NEEDS_LOCK = new Error("This rule needs more than the cache holds.");

function needsLock(): never {
  throw NEEDS_LOCK;
}

/** Runs a rule without touching the database, as long as it reads only cached rows and writes only records. */
export class CachedTransaction<Tables> implements Transaction<Tables> {
  readonly appended: ChainedRecord[] = [];
  private readonly cache: Cache;
  private readonly formerHeads: (Head | null)[] = [];

  constructor(cache: Cache) {
    this.cache = cache;
  }

  /** Nothing if the rule throws, for any reason: what it read may be stale, so only a run under the lock can fail. */
  attempt<Result>(rule: (transaction: Transaction<Tables>) => Result): { result: Result } | undefined {
    try {
      return { result: rule(this) };
    } catch {
      return undefined;
    }
  }

  get<Kind extends keyof Tables & string>(kind: Kind, key: string): Tables[Kind] | undefined {
    const row = this.cache.rows(kind).get(key);
    return row === undefined ? needsLock() : ((row ?? undefined) as Tables[Kind] | undefined);
  }

  head(chain: string): Head | undefined {
    const head = this.cache.heads.get(chain);
    return head === undefined ? needsLock() : (head ?? undefined);
  }

  append(record: ChainedRecord): void {
    this.formerHeads.push(this.head(record.chain) ?? null);
    this.appended.push(record);
    this.cache.heads.set(record.chain, record);
  }

  /** Takes what was appended back out of the cache. */
  undo(): void {
    for (const { chain } of this.appended.toReversed()) this.cache.heads.set(chain, this.formerHeads.pop() ?? null);
  }

  list = needsLock;
  record = needsLock;
  put = needsLock;
  remove = needsLock;
  removeRecordsThrough = needsLock;
  sync = needsLock;
}
