import { foldName } from "./text.ts";

const MAX_LENGTH = 200;

/** The candidate that `word` is most likely a slip for, or undefined if none is near. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > MAX_LENGTH) return undefined;
  const typed = foldName(word);
  let best: string | undefined;
  let fewest = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const meant = foldName(candidate);
    const edits = editsBetween(typed, meant);
    // A longer or shorter form of the word, such as `allowed`, counts as one slip.
    const sameStem = Math.min(typed.length, meant.length) > 3 && (typed.startsWith(meant) || meant.startsWith(typed));
    const slips = sameStem ? Math.min(edits, 1.5) : edits;
    if (slips < fewest) [best, fewest] = [candidate, slips];
  }
  return best;
}

/** Insertions, deletions, replacements and swaps of neighbours. */
function editsBetween(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  const cell = (row: number[], index: number) => row[index] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = cell(previous, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? cell(older, j - 2) + 1 : replace;
      row.push(Math.min(replace, swap, cell(previous, j) + 1, cell(row, j - 1) + 1));
    }
    [older, previous] = [previous, row];
  }
  return cell(previous, b.length);
}
