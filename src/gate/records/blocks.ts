import type { Code, Verdict } from "../../base/decision.ts";
import type { Ledger, StoredRecord } from "../../ledger/ledger.ts";

export const BLOCK = 4096;
const SEARCHES_KEPT = 8;

/** All that a filter or a tally needs of a record, besides its time. Most records share theirs with many others. */
export interface Shape {
  kind: string;
  run?: string | undefined;
  verdict?: Verdict | undefined;
  hits: { rule: string; code: Code }[];
}

/** The records whose positions run from `number * BLOCK + 1`, in twelve bytes each. */
export interface Block {
  times: Float64Array;
  /** Indexes into `shapes`, where 0 stands for no record. */
  shapes: Uint32Array;
  through: number;
}

interface Matches {
  found: Uint8Array;
  through: number;
}

export const blockOf = (position: number): number => Math.floor((position - 1) / BLOCK);

/** Reads the ledger a block at a time, and remembers what it read. Records never change, so none of it goes stale. */
export class Blocks {
  readonly shapes: Shape[] = [{ kind: "none", hits: [] }];
  private readonly ledger: Ledger;
  private readonly shapeIds = new Map<string, number>();
  private readonly blocks = new Map<number, Block>();
  private readonly searches = new Map<string, Map<number, Matches>>();

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  /** Whether memory holds all that is needed of a block: its search, and its records unless none matched. */
  has(number: number, text: string | undefined, last: number): boolean {
    const through = endOf(number, last);
    if (text !== undefined) {
      const matches = this.searches.get(text)?.get(number);
      if (matches?.through !== through) return false;
      if (!matches.found.includes(1)) return true;
    }
    return this.blocks.get(number)?.through === through;
  }

  async read(number: number, last: number): Promise<Block> {
    const block = this.blocks.get(number) ?? {
      times: new Float64Array(BLOCK),
      shapes: new Uint32Array(BLOCK),
      through: number * BLOCK,
    };
    this.blocks.set(number, block);
    for (const { position, body } of await this.catchUp(block, number, last)) {
      const { at, shape } = summarise(body);
      block.times[(position - 1) % BLOCK] = at;
      block.shapes[(position - 1) % BLOCK] = this.idOf(shape);
    }
    return block;
  }

  /** Marks the block's records that hold the text. */
  async search(number: number, text: string, last: number): Promise<Uint8Array> {
    const search = this.searches.get(text) ?? new Map<number, Matches>();
    this.searches.set(text, search);
    if (this.searches.size > SEARCHES_KEPT) this.searches.delete(this.searches.keys().next().value as string);
    const matches = search.get(number) ?? { found: new Uint8Array(BLOCK), through: number * BLOCK };
    search.set(number, matches);
    const asStored = JSON.stringify(text).slice(1, -1);
    for (const { position } of await this.catchUp(matches, number, last, asStored))
      matches.found[(position - 1) % BLOCK] = 1;
    return matches.found;
  }

  private async catchUp(
    known: { through: number },
    number: number,
    last: number,
    mentioning?: string,
  ): Promise<StoredRecord[]> {
    const through = endOf(number, last);
    if (known.through >= through) return [];
    const records = await this.ledger.store.records({ after: known.through, through, limit: BLOCK, mentioning });
    known.through = through;
    return records;
  }

  private idOf(shape: Shape): number {
    const key = JSON.stringify(shape);
    const id = this.shapeIds.get(key) ?? this.shapes.push(shape) - 1;
    this.shapeIds.set(key, id);
    return id;
  }
}

const endOf = (number: number, last: number) => Math.min((number + 1) * BLOCK, last);

export function summarise(body: string): { at: number; shape: Shape } {
  try {
    const { at, kind, run, verdict, violations = [] } = JSON.parse(body);
    const hits = new Map<string, Shape["hits"][number]>();
    for (const { rule, code } of violations) hits.set(`${code} ${rule}`, { rule, code });
    return { at: Date.parse(at), shape: { kind, run, verdict, hits: [...hits.values()] } };
  } catch {
    return { at: Number.NaN, shape: { kind: "unreadable", hits: [] } };
  }
}
