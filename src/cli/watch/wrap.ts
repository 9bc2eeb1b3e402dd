import { paint } from "../output.ts";

const ESCAPE = 0x1b;
const RESET = "\x1b[0m";
/** Every wide character comes after this one. Counting all that do as wide wastes a little room, and hides nothing. */
const LAST_NARROW = 0x10ff;
const OWN_NARROW = "…·↑↓←→─↳";
const CARRIED = "    ↳ ";

/** Where a row of this width that starts at `start` ends, and the style that is then in force. */
function rowEnd(line: string, start: number, width: number, style: string): { end: number; style: string } {
  let [end, used, current] = [start, 0, style];
  while (end < line.length) {
    const code = line.codePointAt(end) as number;
    if (code === ESCAPE) {
      const after = line.indexOf("m", end) + 1 || line.length;
      current = line.slice(end, after);
      end = after;
      continue;
    }
    used += code <= LAST_NARROW || OWN_NARROW.includes(line[end] as string) ? 1 : 2;
    if (used > width && end > start) break;
    end += code > 0xffff ? 2 : 1;
  }
  return { end, style: current };
}

/**
 * Rows that hold all of a line, whose only escapes are `paint`'s. Each row after the first is marked, so that a long
 * value cannot be padded into what looks like another field.
 */
export function wrap(line: string, width: number): string[] {
  const rows: string[] = [];
  const mark = paint("dim", CARRIED);
  let [start, style] = [0, ""];
  do {
    const next = rowEnd(line, start, start === 0 ? width : width - CARRIED.length, style);
    rows.push(`${start === 0 ? "" : mark}${style}${line.slice(start, next.end)}${next.style && RESET}`);
    ({ end: start, style } = next);
  } while (start < line.length);
  return rows;
}

/** As much of a line as fits in one row, with a mark if that is not all. */
export function cut(line: string, width: number): string {
  if (rowEnd(line, 0, width, "").end === line.length) return line;
  const { end, style } = rowEnd(line, 0, width - 1, "");
  return `${line.slice(0, end)}…${style && RESET}`;
}
