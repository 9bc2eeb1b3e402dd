import { type Cell, kindOfRow, listName, NOTHING } from "./cells.ts";

/** In characters, for each of two generations. */
const CAPACITY = 16 << 20;
const OVERHEAD = 200;
/** A rule that has failed this often for want of one more row of a kind is given the whole kind. */
const SINGLE_LOADS = 8;

/** The best guess at what each cell holds. */
export interface Guesses {
  get(name: string): Cell;
}

/** Cells as this process last saw them. One that it has never seen is guessed to be empty, as a new id's is. */
export class Cache implements Guesses {
  private recent = new Map<string, Cell>();
  private older = new Map<string, Cell>();
  private size = 0;

  get(name: string): Cell {
    const recent = this.recent.get(name);
    if (recent) return recent;
    const older = this.older.get(name);
    if (older) this.set(name, older);
    return older ?? NOTHING;
  }

  learn(cells: Iterable<[string, Cell]>): void {
    for (const [name, cell] of cells) this.set(name, cell);
  }

  private set(name: string, cell: Cell): void {
    if (this.size > CAPACITY) [this.older, this.recent, this.size] = [this.recent, new Map(), 0];
    const replaced = this.recent.get(name);
    this.size += (cell.content?.length ?? 0) + (replaced ? -(replaced.content?.length ?? 0) : OVERHEAD);
    this.recent.set(name, cell);
  }
}

/** What one snapshot, or one holder of locks, has had confirmed. Unlike the cache, it forgets nothing. */
export class Confirmed implements Guesses {
  private readonly cells = new Map<string, Cell>();
  private readonly cache: Cache;
  private readonly loads = new Map<string, number>();

  constructor(cache: Cache) {
    this.cache = cache;
  }

  get(name: string): Cell {
    return this.cells.get(name) ?? this.cache.get(name);
  }

  /** Takes what was sent to be checked, and the corrections that came back. */
  confirm(sent: Map<string, Cell>, corrections: Map<string, Cell>): void {
    for (const [name, cell] of sent) this.cells.set(name, cell);
    for (const [name, cell] of corrections) this.cells.set(name, cell);
  }

  unconfirmed(reads: Map<string, Cell>): Map<string, Cell> {
    return new Map([...reads].filter(([name]) => !this.cells.has(name)));
  }

  /** A rule that throws at each missing row would otherwise take a round trip for every one of them. */
  widen(missed: Map<string, Cell>): void {
    const kind = kindOfRow([...missed.keys()].at(-1) ?? "");
    if (kind === undefined) return;
    const loads = (this.loads.get(kind) ?? 0) + 1;
    this.loads.set(kind, loads);
    if (loads === SINGLE_LOADS) missed.set(listName(kind), NOTHING);
  }
}
