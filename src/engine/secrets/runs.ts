// Every vendor's token holds a long unbroken run of mixed token characters, which ordinary text seldom does.
// The search reads bytes four at a time, and leaps over most of them.

export const MIN_RUN = 20;
/** A longer run is reported however little it mixes, and is judged by this many of its characters. */
export const BLOB = 1024;

export interface Run {
  start: number;
  end: number;
  capitals: number;
}

// A bit for each kind of character, far enough apart that adding up a run's kinds counts its capitals and digits.
const SYMBOL = 1 << 22;
const LOWER = 1 << 23;
const DIGIT = 1 << 11;
const UPPER = 1;
const KINDS = new Int32Array(256).fill(DIGIT, 48, 58).fill(UPPER, 65, 91).fill(LOWER, 97, 123);
for (const symbol of "_-+/~") KINDS[symbol.charCodeAt(0)] = SYMBOL;

const kindAt = (bytes: Uint8Array, at: number) => KINDS[bytes[at] as number] as number;

/** Each run that could hold a token, in order. */
export function findRuns(text: string): Run[] {
  const runs: Run[] = [];
  if (text.length < MIN_RUN) return runs;
  const { bytes, words, length } = encode(text);
  const count = length >> 2;
  for (let word = nextStretch(words, 0, count); word < count; ) {
    // Any run that covers four whole words covers this byte.
    const middle = 4 * word + 3;
    let start = middle + 1;
    while (start > 0 && kindAt(bytes, start - 1) !== 0) start--;
    const end = start > middle ? middle : addIfMixed(runs, bytes, start);
    word = nextStretch(words, (end >> 2) + 1, count);
  }
  return length === text.length ? runs : byCharacters(runs, bytes, words);
}

const PAST_ASCII = 0x80808080 | 0;

/** Not zero if any of a word's bytes is past ASCII or before `+`, as spaces, quotes and round brackets are. */
const breaks = (word: number) => ((word - 0x2b2b2b2b) | word) & PAST_ASCII;

/** The first word from `from` on that begins four with no plain break in them, as some word of every run does. */
function nextStretch(words: Int32Array, from: number, count: number): number {
  for (let at = from + 2; at + 1 < count; at += 3) {
    if ((breaks(words[at] as number) | breaks(words[at + 1] as number)) !== 0) continue;
    const before = breaks(words[at - 1] as number);
    const after = breaks(words[at + 2] as number);
    if ((before | breaks(words[at - 2] as number)) === 0) return at - 2;
    if ((before | after) === 0) return at - 1;
    if ((after | breaks(words[at + 3] as number)) === 0) return at;
  }
  return count;
}

/** Returns the end of the run. */
function addIfMixed(runs: Run[], bytes: Uint8Array, start: number): number {
  let end = start;
  let sum = 0;
  for (let kind = kindAt(bytes, end); kind !== 0 && end < start + BLOB; kind = kindAt(bytes, ++end))
    sum = (sum + kind) | 0;
  const capitals = sum & (DIGIT - 1);
  const hasDigit = (sum & (SYMBOL - DIGIT)) !== 0;
  while (kindAt(bytes, end) !== 0) end++;
  // Most runs are names in code, with no digits and few capitals.
  if (end - start >= BLOB || (end - start >= MIN_RUN && (hasDigit || capitals >= 6) && isMixed(bytes, start, end))) {
    runs.push({ start, end, capitals });
  }
  return end;
}

/** Whether a run mixes its kinds of character more than `order_20240131` or `MAX_OPEN_FILES` does. */
function isMixed(bytes: Uint8Array, start: number, end: number): boolean {
  let changes = 0;
  let unbroken = 0;
  let before = SYMBOL;
  for (let at = start; at < end; at++) {
    const kind = kindAt(bytes, at);
    if (kind !== before && kind !== SYMBOL && before !== SYMBOL) changes++;
    unbroken = kind <= DIGIT ? unbroken + 1 : 0;
    if (changes === 4 || unbroken === 14) return true;
    before = kind;
  }
  return false;
}

/** Room for zeros after the text, which end every search. */
const PADDING = 16;
const MAX_KEPT = 4 << 20;
let encoder: InstanceType<typeof TextEncoder> | undefined;
let kept = { bytes: new Uint8Array(0), words: new Int32Array(0) };

/** The text in UTF-8, good until the next call. */
function encode(text: string): { bytes: Uint8Array; words: Int32Array; length: number } {
  const size = 3 * text.length + PADDING;
  let room = kept;
  if (size > room.bytes.length) {
    const words = new Int32Array(size >> 1);
    room = { bytes: new Uint8Array(words.buffer), words };
    if (size <= MAX_KEPT) kept = room;
  }
  encoder ??= new TextEncoder();
  const { bytes, words } = room;
  const length = encoder.encodeInto(text, bytes).written;
  for (let at = length; at < length + PADDING; at++) bytes[at] = 0;
  return { bytes, words, length };
}

/** Moves runs from their places among the bytes to those in the text. */
function byCharacters(runs: Run[], bytes: Uint8Array, words: Int32Array): Run[] {
  let word = 0;
  let surplus = 0;
  for (const run of runs) {
    // A run is ASCII, so the word in which it starts can be counted whole.
    for (const last = run.start >> 2; word <= last; word++) {
      if (((words[word] as number) & PAST_ASCII) === 0) continue;
      for (let at = 4 * word; at < 4 * word + 4; at++) {
        const byte = bytes[at] as number;
        // Only a character's first byte counts, and one of four bytes is two characters.
        if (byte >= 0x80) surplus += byte < 0xc0 ? 1 : byte >= 0xf0 ? -1 : 0;
      }
    }
    run.start -= surplus;
    run.end -= surplus;
  }
  return runs;
}
