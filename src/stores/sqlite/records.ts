import { LoadedRecord } from "../loaded-record.ts";
import type { StoredRecord } from "../store.ts";
import { text } from "./connection.ts";

/** The three texts come as one, because libsql takes far longer over each column than over its length. */
export type RecordRow = [position: number, seq: number, texts: string];

export const RECORDS = `SELECT position, seq + 0, ${text("chain || char(10) || hash || char(10) || body")} FROM records`;

export function recordOf([position, seq, texts]: RecordRow): StoredRecord {
  const [chain = "", hash = ""] = texts.split("\n", 2);
  return new LoadedRecord(position, chain, seq, texts.slice(chain.length + hash.length + 2), hash);
}
