import { childSpans, closes, opens, QUOTE, stringEnd } from "./scan.ts";

/** The text of one value in a list of them. It need not be valid JSON. */
export interface JsonRecord {
  text: string;
  /** Where it starts, counting from 1. */
  line: number;
}

/**
 * Splits one JSON value, an array, JSON Lines or a run of pretty-printed values, so that each can be read alone and
 * a broken one spoils no other. Lines end in `\n`.
 */
export function splitRecords(text: string, firstLine = 1): JsonRecord[] {
  const start = text.search(/\S/);
  if (start < 0) return [];
  const lineAt = lineCounter(text, firstLine);
  const recordAt = (from: number, to: number): JsonRecord => {
    const part = text.slice(from, to);
    return { text: part.trim(), line: lineAt(from + part.search(/\S/)) };
  };
  const whole = isJson(text);
  if (whole && text[start] === "[") return childSpans(text).map((span) => recordAt(span.start, span.end));
  // The lines of a broken array must not pass for records of their own.
  if (whole || /^\[[ \t]*\n/.test(text.slice(start))) return [recordAt(0, text.length)];
  return splitLines(text, firstLine);
}

/** Gives the line of each of a rising series of offsets. */
export function lineCounter(text: string, firstLine = 1): (offset: number) => number {
  let line = firstLine;
  let next = text.indexOf("\n");
  return (offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf("\n", next + 1)) line++;
    return line;
  };
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** A line that is indented, or that no record could start with, carries on a value that is still open. */
function splitLines(text: string, firstLine: number): JsonRecord[] {
  const records: JsonRecord[] = [];
  let depth = 0;
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const open = depth > 0 && /^[\s"},\]]/.test(line) ? records.at(-1) : undefined;
    if (open) open.text += `\n${line}`;
    else records.push({ text: line.trim(), line: firstLine + index });
    depth = (open ? depth : 0) + depthChange(line);
  }
  return records;
}

function depthChange(line: string): number {
  let change = 0;
  for (let at = 0; at < line.length; at++) {
    const code = line.charCodeAt(at);
    if (code === QUOTE) at = stringEnd(line, at);
    else if (opens(code)) change++;
    else if (closes(code)) change--;
  }
  return change;
}
