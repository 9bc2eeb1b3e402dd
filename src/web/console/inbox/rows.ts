import { diffArrays, diffWordsWithSpace } from "diff";
import { piecesOf } from "../../../base/misleading.ts";

export interface Row {
  sign: "+" | "-" | " ";
  text: string;
  /** It names a file or a place, and is no line of either. */
  heading?: true;
  /** Its numbers before and after. */
  numbers?: [number | undefined, number | undefined];
  /** The line in parts, where it is a small change to another. */
  words?: { text: string; changed: boolean }[];
}

/** Past these, the old lines are shown as removed and the new as added, which is still true. */
const LIMITS = { timeout: 150 };
const MAX_PAIRED = { lines: 20, length: 4000, edits: 100 };
const NO_NEWLINE = " ∎ no line break at the end";

export function rowsOf(before: string, after: string, whole: boolean): Row[] {
  const linesOf = (text: string): string[] =>
    (whole || text === "" ? text : `${text}\n`).match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [old, next] = [linesOf(before), linesOf(after)];
  const parts = diffArrays(old, next, LIMITS) ?? [
    { value: old, added: false, removed: true },
    { value: next, added: true, removed: false },
  ];
  // Where both end their lines alike, only a line that differs from the rest is worth a mark.
  const ending = [...old, ...next].every((line) => line.endsWith("\r\n") || !line.endsWith("\n")) ? /\r\n$/ : /\n$/;
  const endsDiffer = whole && before !== "" && after !== "" && before.endsWith("\n") !== after.endsWith("\n");
  let [from, to] = [0, 0];
  const groups = parts.map(({ value, added, removed }) =>
    value.map(
      (line): Row => ({
        sign: added ? "+" : removed ? "-" : " ",
        text: line.replace(ending, "") + (endsDiffer && !line.endsWith("\n") ? NO_NEWLINE : ""),
        numbers: whole ? [added ? undefined : ++from, removed ? undefined : ++to] : undefined,
      }),
    ),
  );
  for (const [index, group] of groups.entries()) markWords(group, groups[index + 1] ?? []);
  return groups.flat();
}

function markWords(removed: Row[], added: Row[]): void {
  if (removed[0]?.sign !== "-" || added[0]?.sign !== "+" || removed.length > MAX_PAIRED.lines) return;
  for (const [index, old] of removed.entries()) {
    const next = added[index];
    if (!next || old.text.length + next.text.length > MAX_PAIRED.length) continue;
    // Splitting a word could hide that it mixes alphabets.
    if ([old, next].some(({ text }) => piecesOf(text).some(({ kind }) => kind !== "plain"))) continue;
    const words = diffWordsWithSpace(old.text, next.text, { maxEditLength: MAX_PAIRED.edits });
    if (!words) continue;
    const kept = words.reduce((sum, word) => sum + (word.added || word.removed ? 0 : word.value.trim().length), 0);
    if (kept < old.text.trim().length / 3) continue;
    old.words = words.filter((word) => !word.added).map((word) => ({ text: word.value, changed: word.removed }));
    next.words = words.filter((word) => !word.removed).map((word) => ({ text: word.value, changed: word.added }));
  }
}

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

export function patchRows(patch: string): Row[] {
  const isUnified = !patch.startsWith("*** Begin Patch");
  // Inside a hunk, `+++ x` adds the line `++ x`. Only the hunk's stated length tells that from a file's name.
  let leftInHunk = 0;
  const rowOf = (line: string): Row => {
    const namesFile = isUnified && leftInHunk <= 0 && /^(?:\+\+\+|---) /.test(line);
    const sign = (line[0] ?? " ") as Row["sign"];
    if (namesFile || !"+- ".includes(sign)) {
      const hunk = HUNK.exec(line);
      if (hunk) leftInHunk = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
      return { sign: " ", text: line, heading: true };
    }
    leftInHunk -= sign === " " ? 2 : 1;
    return { sign, text: line.slice(1) };
  };
  return patch.replace(/\n$/, "").split("\n").map(rowOf);
}

const CONTEXT = 3;

/** Runs of rows, where those far from any change are folded. */
export function sectionsOf(rows: Row[]): { rows: Row[]; folded: boolean }[] {
  const sections: { rows: Row[]; folded: boolean }[] = [];
  for (const [index, row] of rows.entries()) {
    const near = rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    const folded = row.numbers !== undefined && near.every(({ sign }) => sign === " ");
    const last = sections.at(-1);
    if (last?.folded === folded) last.rows.push(row);
    else sections.push({ rows: [row], folded });
  }
  return sections;
}
