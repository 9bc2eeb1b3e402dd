import { LoadedRecord } from "../loaded-record.ts";
import type { RecordQuery, StoredRecord } from "../store.ts";
import { type Database, LONG_PATIENCE } from "./database.ts";

/** How many positions one statement searches, so that a search of any length is told from a frozen server. */
const STRETCH = 200_000;

export const RECORDS = "SELECT position::float8, chain, seq::float8, body, hash FROM gatelatch.records";
export type RecordRow = [position: number, chain: string, seq: number, body: string, hash: string];

export function recordOf(row: RecordRow): StoredRecord {
  return new LoadedRecord(...row);
}

/**
 * Records by position. Positions are drawn in one order and committed in another, so no reader is shown one until all
 * that are lower have been committed or abandoned.
 */
export class Records {
  private readonly database: Database;
  private settled = 0;

  constructor(database: Database) {
    this.database = database;
  }

  async extent(): Promise<{ first: number; last: number }> {
    const { first, last } = await this.database.use("reports", (session) =>
      session.call<{ first: number; last: number }>("extent", [this.settled]),
    );
    this.settled = last;
    return { first, last };
  }

  async find(query: RecordQuery): Promise<StoredRecord[]> {
    const { after, through, limit, chains, containing = [], mentioning, atLeast } = query;
    const conditions = ["position > $1 AND position <= $2"];
    const values: unknown[] = [];
    const given = (value: unknown) => `$${values.push(value) + 3}`;
    for (const text of containing) conditions.push(`strpos(body, ${given(text)}) > 0`);
    if (mentioning !== undefined) conditions.push(`strpos(lower(body), lower(${given(mentioning)} COLLATE "C")) > 0`);
    if (atLeast !== undefined) conditions.push(`body >= ${given(atLeast)} COLLATE "C"`);
    if (chains) conditions.push(`chain = ANY (${given(chains)})`);
    const sql = `${RECORDS} WHERE ${conditions.join(" AND ")} ORDER BY records.position LIMIT $3`;

    const { first, last } = await this.extent();
    const end = Math.min(through ?? last, last);
    let found: StoredRecord[] = [];
    for (let from = Math.max(after, first - 1); from < end && found.length < limit; from += STRETCH) {
      const bounds = [from, Math.min(from + STRETCH, end), limit - found.length];
      const rows = await this.database.use("reports", (session) =>
        session.rows<RecordRow>(sql, [...bounds, ...values], LONG_PATIENCE),
      );
      found = found.concat(rows.map(recordOf));
    }
    return found;
  }
}
