import { foldCase, matchesSequence } from "../../../policy/glob.ts";

const PART = /\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]]){0,256}\]|./gsu;
const NOT_ASCII = /[\u0080-\uffff]/;
const WILDCARD = /^(?:[*?]|\[.+\])$/s;

export function escapePattern(text: string): string {
  return text.replace(/[\\*?[]/g, "\\$&");
}

export function unescapePattern(pattern: string): string {
  return pattern.replace(/\\(.)/gs, "$1");
}

export function hasWildcard(pattern: string): boolean {
  return /[*?[]/.test(pattern) && (pattern.match(PART) ?? []).some((part) => WILDCARD.test(part));
}

/** Whether it has a `[` that is never closed, or ends in a `\`. Some programs then match nothing. */
export function isMalformed(pattern: string): boolean {
  return (pattern.match(PART) ?? []).some((part) => part === "[" || part === "\\");
}

/**
 * A test of text against `*`, `?` and `[…]`. Programs and locales differ over these, so `wide` says which way
 * to err: true where a match means that a file is reached, and false where it means that one is spared.
 */
export function compilePattern(pattern: string, wide: boolean, caseless = false): (text: string) => boolean {
  const fold = (text: string) => (caseless ? foldCase(text) : text);
  const byCharacter = compileParts(fold(pattern), wide);
  if (!/[?[]/.test(pattern)) return (text) => byCharacter(fold(text));
  // To git, and to any program in the C locale, `?` and a class stand for one byte.
  const byByte = compileParts(fold(bytesOf(pattern)), wide);
  return (text) => {
    const fits = byCharacter(fold(text));
    return fits === wide || !NOT_ASCII.test(text) ? fits : byByte(fold(bytesOf(text)));
  };
}

/** One character for each byte of UTF-8. Those past ASCII are private ones, which have no case. */
function bytesOf(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  const bytes = new TextEncoder().encode(text);
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : 0xe000 + byte)).join("");
}

function compileParts(pattern: string, wide: boolean): (text: string) => boolean {
  const parts = pattern.match(PART) ?? [];
  const fits = (part: string, character: string) => {
    if (part.length > 2 && part.startsWith("[")) return inClass(part, character, wide);
    return part === "?" || (part.startsWith("\\") ? part.slice(1) : part) === character;
  };
  return (text) => matchesSequence(parts, [...text], "*", fits);
}

export function mayMatch(pattern: string, text: string): boolean {
  return compilePattern(pattern, true)(text);
}

function inClass(part: string, character: string, wide: boolean): boolean {
  if (/\[[:=.]|\\/.test(part.slice(1)) || /^\[\^/.test(part)) return wide;
  const isNegated = part[1] === "!";
  const members = part.slice(isNegated ? 2 : 1, -1).match(/.-.|./gsu) ?? [];
  const holds = (letter: string) =>
    members.some((member) => {
      const [low = "", , high = low] = [...member];
      return low <= letter && letter <= high;
    });
  const isIn = holds(character) !== isNegated;
  // In many locales a range takes in both cases.
  return (
    isIn ||
    (wide &&
      part.includes("-") &&
      [character.toUpperCase(), character.toLowerCase()].some((letter) => holds(letter) !== isNegated))
  );
}
