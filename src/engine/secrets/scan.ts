import { readAssignment } from "./assignments.ts";
import { readPasswordOption, readUrlPassword } from "./logins.ts";
import { NAME_ENDINGS } from "./names.ts";
import { readPrivateKey } from "./private-keys.ts";
import { MIN_RUN, readRuns } from "./runs.ts";
import type { Allowance, Secret, Sensitive } from "./secret.ts";

export type { Secret } from "./secret.ts";

/** Every secret that would stop a call, in order and without overlaps. */
export function findSecrets(text: string): Secret[] {
  return findSensitive(text)
    .filter(({ blocks }) => blocks)
    .map(({ start, end, detector }) => ({ start, end, detector }));
}

/** The secrets that are certain, however many places must be looked at. In order and without overlaps. */
export function findCertain(text: string): Sensitive[] {
  return findSensitive(text, { places: Infinity }).filter(({ blocks }) => blocks);
}

/** As `pwd=1234`. */
const SHORTEST = 8;

/** Each place where a secret could stand takes microseconds, so a message packed with them would stall the gate. */
export const MAX_PLACES = 100_000;

/** Stands for a text that was not read to its end, and so may hold anything. */
export const UNSCANNED = "unscanned";

export function unscanned(text: string): Sensitive[] {
  return [{ start: 0, end: text.length, detector: UNSCANNED, blocks: true }];
}

/** The secrets, and also what is only masked, such as a weak password. In order and without overlaps. */
export function findSensitive(text: string, allowance: Allowance = { places: MAX_PLACES }): Sensitive[] {
  const found: Sensitive[] = [];
  if (text.length >= MIN_RUN && !readRuns(text, found, allowance)) return unscanned(text);
  if (text.length >= SHORTEST && !readMarks(text, found, allowance)) return unscanned(text);
  return found.length > 1 ? merge(found) : found;
}

/** Starts with one class of punctuation, which the regular expression engine skips to quickly. */
const MARK = new RegExp(
  `[:=-](?:${[
    String.raw`(?<=(?:${NAME_ENDINGS})[\\"'\x60\] \t]{0,40}[:=])`,
    String.raw`(?<=:)\\?\/\\?\/(?=[^\s/]{1,640}@|[\w.-]{0,64}:[^\s:@]{8,128}@)`,
    String.raw`(?<=-)(?:(?= ?BEGIN )|(?<=Private-)(?=Lines:)|(?<![\w-]-)(?:[\w-]{0,40}?(?:${NAME_ENDINGS})(?= )|(?<=\s-)(?=[up]|-user[ =])))`,
  ].join("|")})`,
  "gi",
);

/** Adds the secrets that the punctuation beside them gives away. False if the allowance ran out first. */
function readMarks(text: string, found: Sensitive[], allowance: Allowance): boolean {
  MARK.lastIndex = 0;
  for (let mark = MARK.exec(text); mark; mark = MARK.exec(text)) {
    MARK.lastIndex = Math.max(MARK.lastIndex, readMark(text, mark.index, mark[0], found, allowance));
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
