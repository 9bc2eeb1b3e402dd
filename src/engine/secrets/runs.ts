// Every vendor's token holds a long unbroken run of token characters, which ordinary text seldom does.
// Finding those runs takes a look at only about one character in four.
import { readIntroduced } from "./assignments.ts";
import type { Allowance, Sensitive } from "./secret.ts";
import { readBareKey, readTokens } from "./tokens.ts";

export const MIN_RUN = 20;
/** How far before its run a token's anchor may stand, as a webhook's host does. */
const REACH = 48;
/** A longer run that is dense with capitals and digits is encoded data. Only its ends are searched. */
const BLOB = 1024;

const SYMBOL = 1;
const LOWER = 2;
const UPPER = 3;
const DIGIT = 4;
const CLASSES = new Uint8Array(128).fill(DIGIT, 48, 58).fill(UPPER, 65, 91).fill(LOWER, 97, 123);
for (const symbol of "_-+/~") CLASSES[symbol.charCodeAt(0)] = SYMBOL;
const RUN_END = /[^\w+/~-]/g;

function classAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  return code < 128 ? (CLASSES[code] as number) : 0;
}

/** Adds the secrets in and around each long run. False if the allowance ran out first. */
export function readRuns(text: string, found: Sensitive[], allowance: Allowance): boolean {
  // How far each kind of search has come, so that nothing is read again and again.
  let searched = 0;
  let introduced = 0;
  for (let start = nextRun(text, 0); start >= 0; ) {
    const limit = Math.min(text.length, start + BLOB);
    let end = start;
    let capitals = 0;
    let digits = 0;
    for (; end < limit; end++) {
      const kind = classAt(text, end);
      if (kind === 0) break;
      capitals += +(kind === UPPER);
      digits += +(kind === DIGIT);
    }
    const long = end === start + BLOB;
    if (long) end = endOfRun(text, end);
    // Most runs are names in code, with no digits and few capitals.
    if (long || ((digits > 0 || capitals >= 6) && isMixed(text, start, end))) {
      const before = found.length;
      if (start >= introduced) introduced = readIntroduced(text, start, found);
      const from = Math.max(0, start - REACH, searched - MIN_RUN);
      const read = long && capitals > BLOB / 4 ? readEnds : readTokens;
      end = searched = Math.max(end, readBareKey(text, start, found), read(text, from, end, found));
      if (found.length > before && --allowance.places < 0) return false;
    }
    start = nextRun(text, end + 1);
  }
  return true;
}

/** Tests each place where a run could end, backwards, and leaps past the first character that breaks it. */
function nextRun(text: string, from: number): number {
  let start = from;
  // Everything from `start` up to here is known to be token characters.
  let known = from;
  while (start + MIN_RUN <= text.length) {
    const end = start + MIN_RUN;
    let at = end - 1;
    while (at >= known && classAt(text, at) !== 0) at--;
    if (at < known) return start;
    start = at + 1;
    known = end;
  }
  return -1;
}

/** Whether a run mixes its kinds of character more than `order_20240131` or `MAX_OPEN_FILES` does. */
function isMixed(text: string, start: number, end: number): boolean {
  let changes = 0;
  let unbroken = 0;
  let before = SYMBOL;
  for (let at = start; at < end; at++) {
    const kind = classAt(text, at);
    if (kind !== before && kind !== SYMBOL && before !== SYMBOL) changes++;
    unbroken = kind >= UPPER ? unbroken + 1 : 0;
    if (changes === 4 || unbroken === 14) return true;
    before = kind;
  }
  return false;
}

function endOfRun(text: string, from: number): number {
  RUN_END.lastIndex = from;
  return RUN_END.test(text) ? RUN_END.lastIndex - 1 : text.length;
}

function readEnds(text: string, from: number, to: number, found: Sensitive[]): number {
  const end = readTokens(text, from, from + 2 * REACH, found);
  return Math.max(end, readTokens(text, Math.max(end, to - 2 * REACH), to, found));
}
