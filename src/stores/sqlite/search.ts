import { setImmediate as nextTurn } from "node:timers/promises";
import type { RecordQuery, StoredRecord } from "../store.ts";
import type { Value } from "./connection.ts";
import { RECORDS, type RecordRow, recordOf } from "./records.ts";

/** How many positions one statement searches, so that a long search does not hold up the process's admissions. */
const STRETCH = 20_000;
const NEXT = "SELECT position FROM records WHERE position > ? AND position <= ? ORDER BY position LIMIT 1";

type Select = <Row extends Value[]>(sql: string, values: Value[]) => Row[];

export async function search(query: RecordQuery, select: Select): Promise<StoredRecord[]> {
  const { after, through = Number.MAX_SAFE_INTEGER, limit, chains, containing = [], mentioning, atLeast } = query;
  const conditions = ["position > ? AND position <= ?"];
  const values: Value[] = [];
  const where = (condition: string, value: Value) => {
    conditions.push(condition);
    values.push(value);
  };
  if (atLeast !== undefined) where("body >= ?", atLeast);
  if (chains) where("chain IN (SELECT value FROM json_each(?))", JSON.stringify(chains));
  for (const text of containing) where("instr(body, ?)", text);
  if (mentioning !== undefined) where("body LIKE ? ESCAPE '!'", `%${mentioning.replace(/[!%_]/g, "!$&")}%`);
  const sql = `${RECORDS} WHERE ${conditions.join(" AND ")} ORDER BY position LIMIT ?`;

  let found: StoredRecord[] = [];
  for (let from = after; ; await nextTurn()) {
    // Positions have gaps, so a stretch is counted from the next record that there is.
    const [[next] = []] = select<[number]>(NEXT, [from, through]);
    if (next === undefined) return found;
    from = Math.min(next - 1 + STRETCH, through);
    found = found.concat(select<RecordRow>(sql, [next - 1, from, ...values, limit - found.length]).map(recordOf));
    if (found.length >= limit || from === through) return found;
  }
}
