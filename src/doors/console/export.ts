import { writeJson } from "../../base/json/write.ts";
import { visible, visibleJson } from "../../base/text.ts";
import type { LogEntry } from "../../gate/log.ts";
import type { RecordView } from "./protocol.ts";

const COLUMNS: Record<string, (record: RecordView) => string | number | undefined> = {
  at: ({ at }) => at,
  run: ({ run }) => run,
  seq: ({ seq }) => seq,
  kind: ({ kind }) => kind,
  server: ({ server }) => server,
  tool: ({ tool }) => tool,
  verdict: ({ verdict }) => verdict,
  codes: ({ violations }) => violations?.map(({ code }) => code).join(" "),
  rules: ({ violations }) => violations?.map(({ rule }) => rule).join(" "),
  reason: ({ violations, reason }) => reason ?? violations?.map(({ message }) => message).join(" "),
  by: ({ by, approvedBy }) => by ?? approvedBy,
  args: ({ args }) => (args === undefined ? args : writeJson(args)),
  hash: ({ hash }) => hash,
};

/** A spreadsheet runs what starts with one of these signs. In many locales it also starts a cell at each `;`. */
const FORMULA = /(^|;)(?=[ "]*[=+\-@＝＋－＠])/g;

export function csvCell(text: string): string {
  return `"${visible(text).replace(FORMULA, "$1'").replaceAll('"', '""')}"`;
}

function csvLine({ record }: LogEntry): string {
  if (record.kind === "outcome") return "";
  return `${Object.values(COLUMNS).map((column) => csvCell(String(column(record) ?? "")))}\r\n`;
}

export const FORMATS = {
  jsonl: { type: "application/jsonl", head: "", line: ({ json }: LogEntry) => `${visibleJson(json)}\n` },
  // Without the byte-order mark, Excel does not read UTF-8.
  csv: { type: "text/csv; charset=utf-8", head: `\ufeff${Object.keys(COLUMNS)}\r\n`, line: csvLine },
};

export type Format = keyof typeof FORMATS;
