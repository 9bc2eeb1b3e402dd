import { setTimeout as sleep } from "node:timers/promises";
import type { Code, Verdict } from "../base/decision.ts";
import { parseWrittenJson } from "../base/json/parse.ts";
import type { Ledger, StoredRecord } from "../ledger/ledger.ts";
import type { LedgerRecord } from "../ledger/record.ts";
import { runByName } from "../ledger/standing.ts";
import type { Run, View } from "../ledger/tables.ts";

export type { LedgerRecord };

const FOLLOW_INTERVAL = 100;
/** A store is told the chains afresh for every page, so more than this many are quicker to sift here. */
const MAX_CHAINS_ASKED = 1000;

export interface LogFilter {
  /** Every run that has had this name, and their descendants. */
  run?: string | undefined;
  /** `NAME` or `SERVER/NAME`. */
  tool?: string | undefined;
  verdict?: Verdict | undefined;
  code?: Code | undefined;
  kind?: LedgerRecord["kind"] | undefined;
  since?: Date | undefined;
  /** The `position` of the last entry already seen. */
  after?: number | undefined;
}

/** A record, parsed only if someone looks inside it. */
export class LogEntry {
  readonly position: number;
  /** The stored text with the hash added as its last member. */
  readonly json: string;
  readonly #stored: StoredRecord;
  #record: LedgerRecord | undefined;

  constructor(stored: StoredRecord) {
    this.position = stored.position;
    this.json = `${stored.body.slice(0, -1)},"hash":"${stored.hash}"}`;
    this.#stored = stored;
  }

  get record(): LedgerRecord {
    try {
      this.#record ??= parseWrittenJson(this.json) as unknown as LedgerRecord;
    } catch {
      // One damaged record must not hide the others, which are then wanted most.
      const { chain, seq, hash } = this.#stored;
      this.#record = { at: "", chain, seq, hash, kind: "unreadable", by: "unknown", reason: "see `gatelatch verify`" };
    }
    return this.#record;
  }
}

export function familyOf(view: View, name: string): Run[] {
  runByName(view, name);
  const runs = view.list("run");
  const children = new Map<string | undefined, Run[]>();
  for (const run of runs) if (!children.get(run.parent)?.push(run)) children.set(run.parent, [run]);
  const family = (run: Run): Run[] => [run, ...(children.get(run.id) ?? []).flatMap(family)];
  return runs.filter((run) => run.name === name).flatMap(family);
}

export async function* readLog(ledger: Ledger, filter: LogFilter, follow?: AbortSignal): AsyncGenerator<LogEntry[]> {
  const { run, tool, verdict, code, kind, since } = filter;
  // The store sifts by text, which arguments can also match; the parsed record has the last word.
  const containing = Object.entries({ verdict, code, kind }).flatMap(([key, value]) =>
    value === undefined ? [] : `"${key}":${JSON.stringify(value)}`,
  );
  if (tool !== undefined) containing.push(JSON.stringify(tool.slice(tool.lastIndexOf("/") + 1)).slice(1));
  const atLeast = since && `{"at":"${since.toISOString()}`;
  const wanted = (entry: LogEntry) => containing.length === 0 || matches(entry.record, filter);
  let { after } = filter;
  do {
    const through = await ledger.store.lastPosition();
    const family =
      run === undefined ? undefined : await ledger.read((view) => new Set(familyOf(view, run).map(({ id }) => id)));
    const chains = family && family.size <= MAX_CHAINS_ASKED ? [...family] : undefined;
    for await (const page of ledger.pages({ after, through, chains, containing, atLeast })) {
      const own = family ? page.filter(({ chain }) => family.has(chain)) : page;
      yield own.map((stored) => new LogEntry(stored)).filter(wanted);
    }
    after = through;
  } while (follow && (await sleep(FOLLOW_INTERVAL, true, { signal: follow }).catch(() => false)));
}

function matches(record: LedgerRecord, { tool, verdict, code, kind }: LogFilter): boolean {
  const decision = record.kind === "decision" ? record : undefined;
  return (
    (kind === undefined || record.kind === kind) &&
    (tool === undefined || ("tool" in record && [record.tool, `${record.server}/${record.tool}`].includes(tool))) &&
    (verdict === undefined || decision?.verdict === verdict) &&
    (code === undefined || decision?.violations.some((violation) => violation.code === code) === true)
  );
}
