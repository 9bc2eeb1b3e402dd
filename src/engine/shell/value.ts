import { escapePattern } from "./disk/pattern.ts";
import type { Splitting, Sweep } from "./disk/queries.ts";

/** Stands for the home folder, which only the disk knows. Doubled, it starts another user's name. */
export const HOME = "\ufdd0";

/** From the best known to the least. */
const KINDS = ["literal", "number", "glob", "found", "unknown"] as const;

/** The names that a program such as `find` prints. */
export interface Found {
  starts: readonly Value[];
  /** The folder that they are relative to. */
  folder: string | undefined;
  sweep: Sweep;
}

/** What is known, before anything runs, of a word, a variable or a program's output. */
export interface Value {
  kind: (typeof KINDS)[number];
  /** The value. A number stands as `0` in it, and a part that cannot be known stands as it was typed. */
  text: string;
  /** How many characters at the start of `text` are certain. */
  known: number;
  /** A pattern for what follows them. */
  rest: string;
  /** It may become several words. */
  splits?: Splitting | undefined;
  found?: Found | undefined;
  /** The agent did not choose it, as it did not choose a variable that was set before the command. */
  inherited?: boolean | undefined;
  /** An inherited variable in it whose name says that it holds a secret. */
  secret?: string | undefined;
  /** A here-document as it was written, before the shell expands it. */
  written?: string | undefined;
}

export function literal(text: string): Value {
  return { kind: "literal", text, known: text.length, rest: "" };
}

export function unknown(text: string): Value {
  return { kind: "unknown", text, known: 0, rest: "*" };
}

export function glob(pattern: string): Value {
  return { kind: "glob", text: pattern, known: 0, rest: pattern };
}

export function foundFiles(found: Found): Value {
  return { kind: "found", text: "{}", known: 0, rest: "*", found };
}

export const NUMBER: Value = { kind: "number", text: "0", known: 0, rest: "[-0-9]*" };
export const EMPTY = literal("");
/** What comes down a pipe, when nothing is known of it. */
export const PIPED = unknown("(its input)");
export const HERE = literal(".");

/** Whether its text can be read as a script or an option: it is literal, but for digits. */
export function isReadable({ kind }: Value): boolean {
  return kind === "literal" || kind === "number";
}

export function textOf(value: Value | undefined): string | undefined {
  return value?.kind === "literal" ? value.text : undefined;
}

export function patternOf({ text, known, rest }: Value): string {
  return escapePattern(text.slice(0, known)) + rest;
}

/** What is left after the first characters, which must be certain ones. */
export function after(value: Value, count: number): Value {
  return { ...value, text: value.text.slice(count), known: Math.max(value.known - count, 0) };
}

export function join(a: Value, b: Value): Value {
  if (b.kind === "literal" && b.text === "") return a;
  if (a.kind === "literal" && a.text === "") return b;
  const worst = KINDS[Math.max(KINDS.indexOf(a.kind), KINDS.indexOf(b.kind))] as Value["kind"];
  const kind = worst === "found" ? "unknown" : worst;
  const both = { kind, text: a.text + b.text, splits: a.splits ?? b.splits, secret: a.secret ?? b.secret };
  if (a.kind === "literal") return { ...both, known: a.known + b.known, rest: b.rest };
  return { ...both, known: a.known, rest: a.rest + patternOf(b) };
}

export function joinWords(words: readonly Value[]): Value {
  const spaced = words.flatMap((word) => [literal(" "), isReadable(word) ? word : unknown(word.text)]);
  return spaced.slice(1).reduce(join, EMPTY);
}

/** Text as a person would write it. */
export function withTilde(text: string): string {
  return text.includes(HOME) ? text.replaceAll(HOME + HOME, "~").replaceAll(HOME, "~") : text;
}

/** Whether the home folder, if it is there at all, is the whole first name. */
export function startsAtHome(text: string): boolean {
  return !text.replace(/^\ufdd0(?:\ufdd0|(?=\/|$))/, "").includes(HOME);
}

export function baseName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? "";
}

/** Where a path leads from a folder, by spelling. Its `..` names are left for the disk to settle. */
export function pathFrom(folder: string | undefined, path: string): string | undefined {
  if (!startsAtHome(path)) return undefined;
  if (path.startsWith(HOME) || /^(?:\/|[A-Za-z]:[/\\])/.test(path)) return path;
  if (folder === undefined || path === "" || path === ".") return folder;
  return `${folder.replace(/\/$/, "")}/${path}`;
}
