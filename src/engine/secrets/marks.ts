// Finds the punctuation that could stand beside a secret. `indexOf` leaps to it, where a pattern would read everything.
import { NAME_ENDINGS } from "./names.ts";

const ENDING = NAME_ENDINGS.join("|");
const MAX_GAP = 80;
const MAX_LOGIN = 650;

const AFTER_NAME = new RegExp(`(?<=${ENDING})`, "iy");
const SLASHES = /:\\?\/\\?\//y;
const KEY_OR_LOGIN = /-(?: ?BEGIN |Lines:)|(?<=\s|\\[nrt])-(?:[up]|-user)/iy;
const OPTION = /(?<=^|[^\w-]|\\[bfnrt]|\\u\w{4})-[\w-]{1,64}(?= )/iy;

/**
 * The places of each `:`, `=` and `-` that is worth a closer look, in order.
 * It errs towards more, also in text that still has JSON's escapes for quotes, tabs and line ends.
 */
export function findMarks(text: string): number[] {
  const marks: number[] = [];
  let atSign = text.indexOf("@");
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) {
    if (atSign >= 0 && atSign < at) atSign = text.indexOf("@", at);
    const mayBeLogin = atSign >= 0 && atSign - at < MAX_LOGIN && standsAt(SLASHES, text, at);
    if (mayBeLogin || followsName(text, at)) marks.push(at);
  }
  for (let at = text.indexOf("="); at >= 0; at = text.indexOf("=", at + 1)) {
    if (followsName(text, at)) marks.push(at);
  }
  for (let at = text.indexOf("-"); at >= 0; at = text.indexOf("-", at + 1)) {
    if (isPlainHyphen(text, at)) continue;
    const isNamed = standsAt(OPTION, text, at) && followsName(text, OPTION.lastIndex);
    if (isNamed || standsAt(KEY_OR_LOGIN, text, at)) marks.push(at);
  }
  return marks.length > 1 ? marks.sort((a, b) => a - b) : marks;
}

function standsAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/** White space, quotes, a backslash and a closing square bracket. */
const IS_GAP = new Uint8Array(128);
for (const gap of " \t\"'`\\]") IS_GAP[gap.charCodeAt(0)] = 1;

/** Marks the last two letters of each ending, without case, which rules out most names at once. */
const IS_TAIL = new Uint8Array(1024);
const tailOf = (second: number, last: number) => ((second & 31) << 5) | (last & 31);
for (const ending of NAME_ENDINGS) {
  IS_TAIL[tailOf(ending.charCodeAt(ending.length - 2), ending.charCodeAt(ending.length - 1))] = 1;
}

const BACKSLASH = 0x5c;
const SPACE = 0x20;
const B = 0x62;
const L = 0x6c;
const T = 0x74;

/** Letters, digits and the hyphen itself. */
const IS_IN_WORD = new Uint8Array(128).fill(1, 45, 46).fill(1, 48, 58).fill(1, 65, 91).fill(1, 97, 123);

/** Most stand within a date, an id or a name, where neither pattern for a `-` can fit unless a key's heading follows. */
function isPlainHyphen(text: string, at: number): boolean {
  if (at < 6 || at + 1 === text.length) return false;
  const [last, next] = [text.charCodeAt(at - 1), text.charCodeAt(at + 1) | 0x20];
  const mayFollowEscape = text.charCodeAt(at - 2) === BACKSLASH || text.charCodeAt(at - 6) === BACKSLASH;
  return last < 128 && IS_IN_WORD[last] === 1 && !mayFollowEscape && next !== SPACE && next !== B && next !== L;
}

function followsName(text: string, mark: number): boolean {
  for (let end = mark; end >= 3 && end >= mark - MAX_GAP; end--) {
    const last = text.charCodeAt(end - 1);
    if (last < 128 && IS_GAP[last] === 1) continue;
    const second = text.charCodeAt(end - 2);
    if (second !== BACKSLASH || last !== T)
      return IS_TAIL[tailOf(second, last)] === 1 && standsAt(AFTER_NAME, text, end);
  }
  return false;
}
