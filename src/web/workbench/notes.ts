import { lineCounter } from "../../base/json/records.ts";
import { childSpans } from "../../base/json/scan.ts";
import { fieldPath } from "../../base/json/value.ts";
import type { Tone } from "../kit/parts.tsx";

/** Something to say about one line of an editor. */
export interface Note {
  line: number;
  /** Where in the line to underline, counting from 0. */
  columns?: [from: number, to: number];
  tone: Tone;
  label: string;
  message: string;
}

interface Range {
  start: number;
  end: number;
}

function member(text: string, { start }: Range, keys: string[]): Range | undefined {
  return childSpans(text, start).find(({ key }) => key !== undefined && keys.includes(key));
}

/** The value that a field names, or the nearest one around it if it is missing. */
function descend(text: string, range: Range, path: string, field: string): Range {
  if (path === field || !/^\s*[[{]/.test(text.slice(range.start, range.end))) return range;
  for (const [index, child] of childSpans(text, range.start).entries()) {
    const next = fieldPath(path, child.key ?? index);
    if (field.startsWith(next) && /^[.[]?$/.test(field.charAt(next.length))) return descend(text, child, next, field);
  }
  return range;
}

/** Where a violation's field stands in the JSON text of one call. Lines count from 0. */
export function locate(text: string, field: string): { line: number; columns: [number, number] } {
  const whole = { start: 0, end: text.length };
  const parts = member(text, whole, ["params"]) ?? whole;
  const args = field.startsWith("args") ? member(text, parts, ["arguments", "args"]) : undefined;
  const range = args ? descend(text, args, "args", field) : (member(text, parts, ["name", "tool", "uri"]) ?? whole);
  const value = text.slice(range.start, range.end);
  const start = range.start + value.search(/\S/);
  const from = start - text.lastIndexOf("\n", start) - 1;
  return { line: lineCounter(text, 0)(start), columns: [from, from + value.trim().length] };
}
