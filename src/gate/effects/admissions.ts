import { isKnown, OUTCOMES, type Outcome } from "../../base/outcome.ts";
import type { DecisionContent, LedgerRecord } from "../../ledger/record.ts";
import type { LogEntry, LogFilter } from "../log.ts";
import type { AdmittedCall, Scope } from "./shapes.ts";

/** An operator, whether its ledger is here or behind a sidecar. */
export interface RecordSource {
  log(filter: LogFilter): AsyncIterable<LogEntry[]>;
}

export type Allowed = DecisionContent & LedgerRecord;

/** Every record starts so, which lets most go unparsed. */
const START = /^\{"at":"[^"]*",(?:"run":"[^"]*",)?"chain":"([^"]*)","seq":(\d+),"kind":"(\w+)"/;

/** What a record's byte can stand for. Zero is anything but an admission. */
const STATES = [undefined, "open", ...OUTCOMES] as const;
type State = (typeof STATES)[number];
const BLOCK = 256;

export const labelOf = ({ tool, server }: Allowed): string => (server === undefined ? tool : `${server}/${tool}`);

export function isOfTool(record: Allowed, names: Scope["tool"]): boolean {
  const fits = (name: string) => name === record.tool || name === labelOf(record);
  return names === undefined || (typeof names === "string" ? fits(names) : names.some(fits));
}

export function admittedCall(record: Allowed, outcome: Outcome | undefined): AdmittedCall {
  const { run = "", seq, at, tool, server, unreported, approvedBy, spent } = record;
  return { run, seq, at, tool, server, outcome, unreported, approvedBy, spent };
}

/** The outcomes of one chain's admissions, at a byte for each record. */
class Chain {
  private readonly blocks = new Map<number, Uint8Array>();
  /** For each later leg of a call, its first. */
  private readonly firstLegs = new Map<number, number>();
  private readonly continued = new Set<number>();

  get(seq: number): State {
    return STATES[this.blocks.get(Math.floor(seq / BLOCK))?.[seq % BLOCK] ?? 0];
  }

  admit(seq: number, continues: number | undefined): void {
    const first = continues === undefined ? seq : (this.firstLegs.get(continues) ?? continues);
    // The first leg may have been pruned.
    const isLeg = continues !== undefined && this.get(first) !== undefined;
    if (isLeg) {
      this.firstLegs.set(seq, first);
      this.continued.add(continues);
    }
    this.set(isLeg ? first : seq, "open");
  }

  report(leg: number, outcome: Outcome): void {
    const seq = this.firstLegs.get(leg) ?? leg;
    const state = this.get(seq);
    // Outcomes are recorded late, so a leg's request for input may follow the next leg's admission.
    const isAnswered = outcome === "input_required" && this.continued.has(leg);
    if (state !== undefined && !isAnswered && (state === "open" || !isKnown(state))) this.set(seq, outcome);
  }

  private set(seq: number, state: State): void {
    const index = Math.floor(seq / BLOCK);
    const block = this.blocks.get(index) ?? new Uint8Array(BLOCK);
    this.blocks.set(index, block);
    block[seq % BLOCK] = STATES.indexOf(state);
  }
}

/** Joins admissions to their outcomes in two readings of the log, and holds no record. */
export class Admissions {
  /** Whether older records have been removed. */
  pruned = false;
  private readonly source: RecordSource;
  private readonly run: string | undefined;
  private readonly chains = new Map<string, Chain>();

  private constructor(source: RecordSource, run: string | undefined) {
    this.source = source;
    this.run = run;
  }

  /** The first reading. `look` is shown every allowed decision. */
  static async read(source: RecordSource, { run }: Scope, look?: (record: Allowed) => void): Promise<Admissions> {
    const admissions = new Admissions(source, run);
    for await (const page of source.log({ run })) for (const entry of page) admissions.note(entry, look);
    return admissions;
  }

  /** The admissions that the first reading saw, oldest first, if their outcome is of interest. */
  async each(
    wanted: (outcome: Outcome | undefined) => boolean,
    visit: (record: Allowed, outcome: Outcome | undefined) => void,
  ): Promise<void> {
    for await (const page of this.source.log({ run: this.run })) {
      for (const entry of page) {
        const [, chain = "", seq] = START.exec(entry.json) ?? [];
        const state = this.chains.get(chain)?.get(Number(seq));
        const outcome = state === "open" ? undefined : state;
        if (state !== undefined && wanted(outcome) && isAllowed(entry.record)) visit(entry.record, outcome);
      }
    }
  }

  private note(entry: LogEntry, look: ((record: Allowed) => void) | undefined): void {
    const [, id, place, kind] = START.exec(entry.json) ?? [];
    if (id === undefined) return;
    const seq = Number(place);
    let chain = this.chains.get(id);
    if (!chain) {
      chain = new Chain();
      this.chains.set(id, chain);
      this.pruned ||= seq > 1;
    }
    if (kind === "outcome" && entry.record.kind === "outcome") {
      for (const outcome of OUTCOMES)
        for (const leg of entry.record.outcomes[outcome] ?? []) chain.report(leg, outcome);
    }
    // Arguments can hold these words too, so the parsed record has the last word.
    if (kind !== "decision" || !entry.json.includes('"verdict":"allow"')) return;
    if (!look && !entry.json.includes('"continues":')) chain.admit(seq, undefined);
    else if (isAllowed(entry.record)) {
      chain.admit(seq, entry.record.continues);
      look?.(entry.record);
    }
  }
}

function isAllowed(record: LedgerRecord): record is Allowed {
  return record.kind === "decision" && record.verdict === "allow";
}
