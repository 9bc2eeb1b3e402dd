import { closest } from "../../base/suggest.ts";
import { alternatives } from "../../base/text.ts";

const MAX_SHOWN = 32;
const SHOWN_OF_LONG = 8;

export const BARE_TILDE = 'YAML reads a bare `~` as nothing. For the home folder, write "~" in quotes.';

/** A user's word in backticks. Little is shown of a long one, which may be a secret pasted in the wrong place. */
export function quoted(word: string): string {
  return `\`${word.length > MAX_SHOWN ? `${word.slice(0, SHOWN_OF_LONG)}…` : word}\``;
}

/** `a`, `b` or `c`. */
export function choices(words: readonly string[]): string {
  return alternatives(words.map((word) => `\`${word}\``));
}

/** The nearest of the words that would do, or else all of them. */
export function advise(word: string, words: readonly string[]): string {
  const meant = closest(word, words);
  return meant === undefined ? `Use ${choices(words)}.` : `Did you mean \`${meant}\`?`;
}
