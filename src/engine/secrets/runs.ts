// Every vendor's token holds a long unbroken run of token characters, which ordinary text seldom does.
// Finding those runs takes a look at only about one character in four.
import { readIntroduced } from "./assignments.ts";
import type { Sensitive } from "./secret.ts";
import { readBareKey, readTokens } from "./tokens.ts";

export const MIN_RUN = 20;
/** How far before its run a token's anchor may stand, as a webhook's host does. */
const REACH = 48;
/** A longer run that is dense with capitals and digits is encoded data. Only its ends are searched. */
const BLOB = 1024;

const LOWER = 1;
const UPPER = 2;
const DIGIT = 3;
const CLASSES = new Uint8Array(128).fill(DIGIT, 48, 58).fill(UPPER, 65, 91).fill(LOWER, 97, 123);
for (const symbol of "_-+/~") CLASSES[symbol.charCodeAt(0)] = LOWER;
const RUN_END = /[^\w+/~-]/g;

function classAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  return code < 128 ? (CLASSES[code] as number) : 0;
}

/** Adds the secrets in and around each long run. */
export function readRuns(text: string, found: Sensitive[]): void {
  let searched = 0;
  let start = 0;
  // Everything from `start` up to here is known to be token characters.
  let known = 0;
  while (start + MIN_RUN <= text.length) {
    const last = start + MIN_RUN - 1;
    let at = last;
    while (at >= known && classAt(text, at) !== 0) at--;
    if (at >= known) {
      start = at + 1;
      known = last + 1;
      continue;
    }
    let end = start;
    let capitals = 0;
    let digits = 0;
    for (const limit = Math.min(text.length, start + BLOB); end < limit; end++) {
      const kind = classAt(text, end);
      if (kind === 0) break;
      capitals += +(kind === UPPER);
      digits += +(kind === DIGIT);
    }
    // Long names in code have no digits and few capitals.
    if (digits > 0 || capitals >= 6 || end - start === BLOB) {
      const encoded = end - start === BLOB && capitals > BLOB / 4;
      if (end - start === BLOB) end = endOfRun(text, end);
      end = Math.max(end, readRun(text, start, end, encoded, searched, found));
      searched = end;
    }
    start = known = classAt(text, end) === 0 ? end + 1 : end;
  }
}

function endOfRun(text: string, from: number): number {
  RUN_END.lastIndex = from;
  return RUN_END.test(text) ? RUN_END.lastIndex - 1 : text.length;
}

/** Returns the end of the last token found, which may lie past the run's. */
function readRun(
  text: string,
  start: number,
  end: number,
  encoded: boolean,
  searched: number,
  found: Sensitive[],
): number {
  const keyEnd = readBareKey(text, start, found);
  if (keyEnd > start) return keyEnd;
  if ((found.at(-1)?.end ?? 0) <= start) readIntroduced(text, start, found);
  const from = Math.max(0, start - REACH, searched - MIN_RUN);
  if (!encoded) return readTokens(text, from, end, found);
  const tokenEnd = readTokens(text, from, start + REACH, found);
  return tokenEnd >= end ? tokenEnd : readTokens(text, Math.max(tokenEnd, end - 2 * REACH), end, found);
}
