import { readAssignment, readIntroduced } from "./assignments.ts";
import { readPasswordOption, readUrlPassword } from "./logins.ts";
import { findMarks } from "./marks.ts";
import { NAME_ENDINGS } from "./names.ts";
import { readPrivateKey } from "./private-keys.ts";
import { BLOB, findRuns, MIN_RUN } from "./runs.ts";
import { type Allowance, matchAt, type Sensitive } from "./secret.ts";
import { readBareKey, readTokens } from "./tokens.ts";

/** The secrets that are certain, however many places must be looked at. In order and without overlaps. */
export function findCertain(text: string): Sensitive[] {
  const found = findSensitive(text, { places: Infinity });
  return found.length === 0 ? found : found.filter(({ blocks }) => blocks);
}

/** As `pwd=1234`. */
const SHORTEST = 8;

/** Each place where a secret could stand takes microseconds, so a message packed with them would stall the gate. */
export const MAX_PLACES = 100_000;

/** Stands for a text that was not read to its end, and so may hold anything. */
export function unscanned(text: string): Sensitive[] {
  return [{ start: 0, end: text.length, detector: "unscanned", blocks: true }];
}

/** The secrets, and also what is only masked, such as a weak password. In order and without overlaps. */
export function findSensitive(text: string, allowance: Allowance = { places: MAX_PLACES }): Sensitive[] {
  const found: Sensitive[] = [];
  if (!readRuns(text, found, allowance)) return unscanned(text);
  if (text.length >= SHORTEST && !readMarks(text, found, allowance)) return unscanned(text);
  return found.length > 1 ? merge(found) : found;
}

/** How far before its run a token's anchor may stand, as a webhook's host does. */
const REACH = 48;

/** Adds the secrets in and around each long run. False if the allowance ran out first. */
function readRuns(text: string, found: Sensitive[], allowance: Allowance): boolean {
  // How far each kind of search has come, so that nothing is read again and again.
  let searched = 0;
  let introduced = 0;
  for (const run of findRuns(text)) {
    const { end, capitals } = run;
    const start = searched === 0 ? run.start : Math.max(run.start, searched + 1);
    if (end - start < MIN_RUN) continue;
    const before = found.length;
    if (start >= introduced) introduced = readIntroduced(text, start, found);
    const from = Math.max(0, start - REACH, searched - MIN_RUN);
    // A long run that is dense with capitals is encoded data.
    const read = end - start >= BLOB && capitals > BLOB / 4 ? readEnds : readTokens;
    searched = Math.max(end, readBareKey(text, start, found), read(text, from, end, found));
    if (found.length > before && --allowance.places < 0) return false;
  }
  return true;
}

function readEnds(text: string, from: number, to: number, found: Sensitive[]): number {
  const end = readTokens(text, from, from + 2 * REACH, found);
  return Math.max(end, readTokens(text, Math.max(end, to - 2 * REACH), to, found));
}

const ENDING = NAME_ENDINGS.join("|");
const MARK = new RegExp(
  `[:=-](?:${[
    String.raw`(?<=(?:${ENDING})[\\"'\x60\] \t]{0,40}[:=])`,
    String.raw`(?<=:)\\?\/\\?\/(?=[^\s/]{1,640}@|[\w.-]{0,64}:[^\s:@]{8,128}@)`,
    String.raw`(?<=-)(?:(?= ?BEGIN )|(?<=Private-)(?=Lines:)|(?<![\w-]-)(?:[\w-]{0,40}?(?:${ENDING})(?= )|(?<=\s-)(?=[up]|-user[ =])))`,
  ].join("|")})`,
  "iy",
);

/** Adds the secrets that the punctuation beside them gives away. False if the allowance ran out first. */
function readMarks(text: string, found: Sensitive[], allowance: Allowance): boolean {
  let read = 0;
  for (const at of findMarks(text)) {
    const mark = at >= read && matchAt(MARK, text, at)?.[0];
    if (!mark) continue;
    read = Math.max(at + mark.length, readMark(text, at, mark, found, allowance));
    if (--allowance.places < 0) return false;
  }
  return true;
}

/** Returns where to go on. */
function readMark(text: string, at: number, mark: string, found: Sensitive[], allowance: Allowance): number {
  if (mark.endsWith("/")) readUrlPassword(text, at + mark.length, found);
  else if (/^-p[A-Z]/.test(mark)) readPasswordOption(text, at, found);
  else if (mark.length > 1) return readAssignment(text, at + mark.length, found, allowance);
  else if (mark !== "-") return readAssignment(text, at, found, allowance);
  else if (text[at + 1] === "L") return readPrivateKey(text, at - "Private".length, found);
  else if (text[at + 1] === "B") return readPrivateKey(text, at + 1, found);
  else if (text[at + 1] === " ") return readPrivateKey(text, at + 2, found);
  else readPasswordOption(text, at, found);
  return at + 1;
}

/** These tell only where a value stood, so any other detector says more. */
const BY_PLACE = /^(?:password|named-secret|bearer-token|url-password|url-parameter|cookie)$/;

/** Joins what overlaps, under the name of the detector that says most. */
export function merge(found: Sensitive[]): Sensitive[] {
  const merged: Sensitive[] = [];
  for (const next of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || next.start >= last.end) {
      merged.push(next);
      continue;
    }
    if (next.blocks && (!last.blocks || (BY_PLACE.test(last.detector) && !BY_PLACE.test(next.detector)))) {
      last.detector = next.detector;
    } else if (next.blocks && next.detector !== last.detector && !BY_PLACE.test(next.detector)) {
      last.also = (last.also ?? new Set<string>()).add(next.detector);
    }
    for (const detector of next.also ?? []) last.also = (last.also ?? new Set<string>()).add(detector);
    last.end = Math.max(last.end, next.end);
    last.blocks ||= next.blocks;
  }
  return merged;
}
