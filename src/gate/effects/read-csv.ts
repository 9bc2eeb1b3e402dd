import { pipeline } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { badUsage } from "../../base/errors.ts";
import { quoted } from "../../policy/reading/wording.ts";
import { looseName } from "./names.ts";
import { listed } from "./plan.ts";
import type { Effect } from "./shapes.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** Statements open with the account's details, so the header may be this far down. */
const MAX_TITLE_ROWS = 50;
const MAX_ROW = 1 << 20;
const PAGE = 1000;
const LENIENT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  max_record_size: MAX_ROW,
};

/** `="007"` is how an export keeps a spreadsheet from reading text as a number. */
const cellText = (cell: string): string =>
  cell
    .replaceAll("\0", "")
    .trim()
    .replace(/^="(.*)"$/, "$1");

/** The first row that names the most of the columns, under the delimiter that makes it so; failing that, the widest. */
function findHeader(opening: string, columns: readonly string[]): { delimiter: string; index: number } {
  const wanted = new Set(columns.map(looseName));
  let best = { delimiter: ",", index: 0, score: 0 };
  for (const delimiter of DELIMITERS) {
    const rows: string[][] = parseAll(opening, {
      ...LENIENT,
      delimiter,
      to: MAX_TITLE_ROWS,
      skip_records_with_error: true,
    });
    for (const [index, row] of rows.entries()) {
      const names = new Set(row.map((cell) => looseName(cellText(cell))).filter(Boolean));
      const named = [...names].filter((name) => wanted.has(name)).length;
      const score = named > 0 ? named + Math.min(names.size, 3) / 4 : 0.5 - 0.5 / Math.max(names.size, 1);
      if (score > best.score) best = { delimiter, index, score };
    }
  }
  return best;
}

function assertDistinct(header: readonly string[], columns: readonly string[]): void {
  for (const column of columns) {
    const alike = header.filter((name) => looseName(name) === looseName(column));
    if (alike.length > 1 && alike.filter((name) => name === column).length !== 1) {
      throw badUsage(`More than one column is named ${quoted(column)}. Rename all but one.`);
    }
  }
}

export async function* csvEffects(
  text: AsyncIterable<string>,
  opening: string,
  columns: readonly string[],
): AsyncGenerator<Effect[]> {
  const { delimiter, index: headerIndex } = findHeader(opening, columns);
  const rows: AsyncIterable<string[]> = pipeline(text, parse({ ...LENIENT, delimiter }), () => {});
  let header: string[] = [];
  let page: Effect[] = [];
  let [index, next, count] = [-1, 1, 0];
  try {
    for await (const row of rows) {
      const line = next++;
      for (const cell of row) next += cell.match(/\r\n?|\n/g)?.length ?? 0;
      const cells = row.map(cellText);
      if (++index === headerIndex) {
        header = cells.slice(0, cells.findLastIndex(Boolean) + 1);
        assertDistinct(header, columns);
      }
      // Exports that were joined repeat their header.
      if (index <= headerIndex || !cells.some(Boolean) || header.every((name, at) => name === cells[at])) continue;
      if (cells.findLastIndex(Boolean) >= header.length) {
        throw badUsage(
          `Line ${line} has more cells than the header. Put quotes round any that holds ${quoted(delimiter)}.`,
        );
      }
      count++;
      page.push({ line, fields: Object.fromEntries(header.map((name, at) => [name, cells[at] ?? ""])) });
      if (page.length < PAGE) continue;
      yield page;
      page = [];
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw badUsage(`The file is not CSV: a quote is never closed, or a row is over 1 MiB, by line ${error.lines}.`);
  }
  // With no row to go by, only the header shows that this is an export and not, say, an error message.
  const wanted = new Set(columns.map(looseName));
  if (count === 0 && (wanted.size > 0 ? !header.some((name) => wanted.has(looseName(name))) : header.length < 2)) {
    throw badUsage(`The file has no rows, and ${listed(header)} is not a header with the columns wanted.`);
  }
  yield page;
}
