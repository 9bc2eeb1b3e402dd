// Finds places in JSON text without building values. Nothing here checks syntax, and all of it ends on any input.

export const QUOTE = 0x22;
export const COLON = 0x3a;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;

export const opens = (code: number): boolean => code === 0x7b || code === 0x5b;
export const closes = (code: number): boolean => code === 0x7d || code === 0x5d;

/** The index of the quote that ends the string opened at `start`, or the text's length. */
export function stringEnd(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

/** One member of an object or item of an array. */
export interface Span {
  /** The member's name. Absent for an item, or if the name cannot be read. */
  key: string | undefined;
  /** Where the value lies, with any white space around it. */
  start: number;
  end: number;
}

/** The complete members or items of the first object or array at or after `from`, duplicates included. */
export function childSpans(text: string, from = 0): Span[] {
  const spans: Span[] = [];
  let depth = 0;
  let start = from;
  let key: string | undefined;
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = stringEnd(text, at);
    else if (opens(code)) {
      if (++depth === 1) start = at + 1;
    } else if (depth !== 1) {
      if (closes(code)) depth--;
    } else if (code === COLON) {
      key = readKey(text.slice(start, at));
      start = at + 1;
    } else if (code === COMMA || closes(code)) {
      if (text.slice(start, at).trim()) spans.push({ key, start, end: at });
      if (code !== COMMA) break;
      key = undefined;
      start = at + 1;
    }
  }
  return spans;
}

function readKey(text: string): string | undefined {
  try {
    return String(JSON.parse(text));
  } catch {
    return undefined;
  }
}
