import type { ChainedRecord, Head } from "../stores/store.ts";
import { GATE, linkHash, ORIGIN } from "./chain.ts";
import { paced } from "./paced.ts";

/** The head of every chain at one moment. Kept elsewhere, it shows a later cut or rewrite of any of them. */
export interface Checkpoint {
  gatelatchCheckpoint: 1;
  ledger: string;
  at: string;
  heads: Record<string, Head>;
  /** The last pruned record of each chain, from which an exported log can be checked. */
  anchors?: Record<string, Head> | undefined;
}

export interface Fault {
  run?: string | undefined;
  seq?: number;
  message: string;
}

export interface Verification {
  ok: boolean;
  records: number;
  chains: number;
  pruned: number;
  faults: Fault[];
}

const MAX_FAULTS = 100;

/** Follows every chain from its anchor, record by record, and holds it against a checkpoint. */
export class Links {
  readonly heads = new Map<string, Head>();
  /** The name of each chain's run. */
  readonly names = new Map<string, string>();
  private readonly faults: (Fault & { chain: string })[] = [];
  private readonly saved: Map<string, Head>;
  private pruned = 0;
  private records = 0;

  constructor(checkpoint: Checkpoint | undefined) {
    this.saved = new Map(Object.entries(checkpoint?.heads ?? {}));
  }

  /** For before the first record. */
  anchor(chain: string, anchor: Head): void {
    this.heads.set(chain, anchor);
    this.pruned += anchor.seq;
    this.compare(chain, anchor);
  }

  get isSound(): boolean {
    return this.faults.length === 0;
  }

  /** Says whether the record is sound. */
  follow(record: ChainedRecord): boolean {
    const { chain, seq, hash } = record;
    const fault = linkFault(this.heads.get(chain) ?? ORIGIN, record);
    if (fault) this.report(chain, seq, fault);
    this.compare(chain, record);
    this.heads.set(chain, { seq, hash });
    this.records++;
    return !fault;
  }

  /** For after the last record. Chains must be as long as the checkpoint says, and as `lengths` do. */
  async checkLengths(lengths = new Map<string, number>()): Promise<void> {
    for await (const [chain, length] of paced(lengths)) this.checkLength(chain, length);
    for await (const [chain, { seq }] of paced(this.saved)) this.checkLength(chain, seq);
  }

  report(chain: string, seq: number, message: string): void {
    if (this.faults.length < MAX_FAULTS) this.faults.push({ chain, seq, message });
  }

  result(): Verification {
    const { records, heads, pruned, names } = this;
    const nameOf = (chain: string) => names.get(chain) ?? (chain === GATE ? undefined : `(chain ${chain})`);
    const faults = this.faults.map(({ chain, ...fault }) => ({ run: nameOf(chain), ...fault }));
    return { ok: faults.length === 0, records, chains: heads.size, pruned, faults };
  }

  private checkLength(chain: string, length: number): void {
    const seq = this.heads.get(chain)?.seq ?? 0;
    if (seq >= length) return;
    this.report(chain, seq + 1, `The chain was cut: it ends at record ${seq}, and had reached ${length}.`);
  }

  private compare(chain: string, { seq, hash }: Head): void {
    const saved = this.saved.get(chain);
    if (saved?.seq !== seq || saved.hash === hash) return;
    this.report(chain, seq, "The chain up to here was rewritten after the checkpoint.");
  }
}

function linkFault(previous: Head, { chain, seq, body, hash }: ChainedRecord): string | undefined {
  if (seq <= previous.seq) return `This record is out of order: it stands after record ${previous.seq}.`;
  if (seq > previous.seq + 1) return `Record ${previous.seq + 1} should come before this one: it was removed or moved.`;
  if (hash !== linkHash(previous.hash, body) || !body.includes(`"chain":"${chain}","seq":${seq},`)) {
    return "This record does not match its hash: it was edited or moved.";
  }
  return undefined;
}
