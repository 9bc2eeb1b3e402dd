import { gateRow } from "../../ledger/chain.ts";
import { type RunStatus, statusOf } from "../../ledger/overview.ts";
import { runById } from "../../ledger/standing.ts";
import { type LogFilter, readLog } from "../log.ts";
import type { Desk } from "./desk.ts";

// Long lists, a bounded piece at a time.

/** Characters of records, past which a page takes no more. */
const FULL_PAGE = 4 << 20;

export interface RunPage {
  runs: RunStatus[];
  total: number;
  allPaused: boolean;
}

/** The newest run of each name, in the order in which the names were first used. */
export function runPage({ keeper }: Desk, offset: number, limit: number): Promise<RunPage> {
  return keeper.ledger.read((view, now) => {
    const ids = view.list("name");
    const runs = ids.slice(offset, offset + limit).map((id) => statusOf(view, runById(view, id), now));
    return { runs, total: ids.length, allPaused: gateRow(view).paused !== undefined };
  });
}

export interface RecordPage {
  /** JSON text, as it is stored. */
  records: { position: number; json: string }[];
  /** Where the next page starts. */
  after: number;
  more: boolean;
}

export async function recordPage({ keeper }: Desk, filter: LogFilter, limit: number): Promise<RecordPage> {
  const last = await keeper.ledger.store.lastPosition();
  const records: RecordPage["records"] = [];
  let after = filter.after ?? 0;
  let size = 0;
  for await (const page of readLog(keeper.ledger, filter)) {
    for (const entry of page) {
      if (records.length >= limit || size >= FULL_PAGE) return { records, after, more: true };
      // One damaged record must not make the whole page unreadable.
      const { position, record } = entry;
      const json = record.kind === "unreadable" ? JSON.stringify(record) : entry.json;
      records.push({ position, json });
      size += json.length;
      after = position;
    }
  }
  return { records, after: Math.max(after, last), more: false };
}
