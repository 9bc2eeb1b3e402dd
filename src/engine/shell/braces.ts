import type { WordPart } from "unbash";
import { NUMBER, type Value } from "./value.ts";

/** A piece of a word: one unquoted character, text that is taken as it is, or something still to expand. */
export type Atom = string | Value | WordPart;

/** A longer run of numbers is judged as any number. */
const MAX_SEQUENCE = 64;
const SEQUENCE = /^(?:(-?\d{1,15})\.\.(-?\d{1,15})|([A-Za-z])\.\.([A-Za-z]))(?:\.\.(-?\d{1,15}))?$/;

/** The words that `{a,b}` and `{1..3}` stand for. `spend` must throw before the work grows too large. */
export function expandBraces(atoms: readonly Atom[], spend: (work: number) => void): Atom[][] {
  const done: Atom[][] = [];
  const pending: { atoms: readonly Atom[]; from: number }[] = [{ atoms, from: 0 }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const group = firstGroup(next.atoms, next.from, spend);
    if (group === undefined) {
      done.push([...next.atoms]);
      continue;
    }
    const [before, after] = [next.atoms.slice(0, group.open), next.atoms.slice(group.close + 1)];
    for (const choice of group.choices.reverse()) {
      spend(next.atoms.length + 20);
      pending.push({ atoms: [...before, ...choice, ...after], from: group.open });
    }
  }
  return done;
}

function firstGroup(atoms: readonly Atom[], from: number, spend: (work: number) => void) {
  for (let open = atoms.indexOf("{", from); open >= 0; open = atoms.indexOf("{", open + 1)) {
    const group = groupAt(atoms, open);
    spend((group?.close ?? atoms.length) - open);
    if (group) return group;
  }
  return undefined;
}

function groupAt(atoms: readonly Atom[], open: number): { open: number; close: number; choices: Atom[][] } | undefined {
  const choices: Atom[][] = [];
  let start = open + 1;
  for (let at = start, depth = 0; at < atoms.length; at++) {
    const atom = atoms[at];
    if (atom === "{") depth++;
    else if (atom === "}" && depth > 0) depth--;
    else if (depth === 0 && (atom === "," || (atom === "}" && choices.length > 0))) {
      choices.push(atoms.slice(start, at));
      start = at + 1;
      if (atom === "}") return { open, close: at, choices };
    } else if (atom === "}") {
      const run = sequence(atoms.slice(start, at));
      return run && { open, close: at, choices: run };
    }
  }
  return undefined;
}

function sequence(atoms: readonly Atom[]): Atom[][] | undefined {
  const match = atoms.every((atom) => typeof atom === "string") && SEQUENCE.exec(atoms.join(""));
  if (!match) return undefined;
  const [, low, high = "", firstLetter = "", lastLetter = "", stride] = match;
  const [first, last] = low ? [Number(low), Number(high)] : [firstLetter.charCodeAt(0), lastLetter.charCodeAt(0)];
  const step = (Math.abs(Number(stride)) || 1) * (last < first ? -1 : 1);
  const length = Math.floor((last - first) / step) + 1;
  if (length > MAX_SEQUENCE) return [[NUMBER]];
  const width = low && [low, high].some((end) => /^-?0\d/.test(end)) ? Math.max(low.length, high.length) : 0;
  const spell = (item: number) =>
    item < 0 ? `-${String(-item).padStart(width - 1, "0")}` : String(item).padStart(width, "0");
  return Array.from({ length }, (_, index) => [...(low ? spell : String.fromCharCode)(first + index * step)]);
}
