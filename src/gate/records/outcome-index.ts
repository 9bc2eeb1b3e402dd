import { isKnown, OUTCOMES, type Outcome } from "../../base/outcome.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { LogEntry } from "../log.ts";

/** Positions read at a time, and milliseconds that one answer may spend on them. */
const STRETCH = 16_384;
const PATIENCE = 100;

export interface Admitted {
  position: number;
  chain: string;
  seq: number;
}

/** What became of admitted calls. It reads back only as far as it has been asked about, and keeps a byte a record. */
export class OutcomeIndex {
  private readonly ledger: Ledger;
  private readonly chains = new Map<string, Uint8Array>();
  private read: { after: number; through: number } | undefined;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  /** Null where none was reported. Nothing if there is more to read first: asking again carries on. */
  async of(calls: readonly Admitted[]): Promise<(Outcome | null)[] | undefined> {
    const last = await this.ledger.store.lastPosition();
    this.read ??= { after: last, through: last };
    const { read } = this;
    await this.scan(read.through, last);
    read.through = last;
    const oldest = Math.min(...calls.map(({ position }) => position));
    const started = performance.now();
    while (read.after > oldest) {
      if (performance.now() - started > PATIENCE) return undefined;
      const after = Math.max(oldest, read.after - STRETCH);
      await this.scan(after, read.after);
      read.after = after;
    }
    return calls.map(({ chain, seq }) => this.get(chain, seq) ?? null);
  }

  private async scan(after: number, through: number): Promise<void> {
    for await (const page of this.ledger.pages({ after, through, containing: ['"kind":"outcome"'] })) {
      for (const { record } of page.map((stored) => new LogEntry(stored))) {
        if (record.kind !== "outcome") continue;
        for (const outcome of OUTCOMES)
          for (const seq of record.outcomes[outcome] ?? []) this.set(record.chain, seq, outcome);
      }
    }
  }

  private get(chain: string, seq: number): Outcome | undefined {
    return OUTCOMES[(this.chains.get(chain)?.[seq] ?? 0) - 1];
  }

  /** A task's end may be read before or after its start, and is the last word either way. */
  private set(chain: string, seq: number, outcome: Outcome): void {
    if (isKnown(this.get(chain, seq))) return;
    let bytes = this.chains.get(chain) ?? new Uint8Array();
    if (seq >= bytes.length) {
      const grown = new Uint8Array(2 * seq + 1);
      grown.set(bytes);
      bytes = grown;
      this.chains.set(chain, bytes);
    }
    bytes[seq] = OUTCOMES.indexOf(outcome) + 1;
  }
}
