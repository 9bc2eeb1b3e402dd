import { LABELS, type Label } from "../base/labels.ts";
import type { PathEntry, PathsData } from "./data.ts";
import { compileGlob, expandBraces, type Glob, MAX_ALTERNATIVES } from "./glob.ts";

export const PATH_LISTS = ["read", "write", "deny", "ask", ...LABELS] as const;
export type PathList = (typeof PATH_LISTS)[number];

/** One entry of `read`, `write` or `deny`: a place to find on the disk, and a pattern for what lies below it. */
export interface PathRule {
  entry: PathEntry;
  /** The index of its place in `PathRules.places`. */
  place: number;
  /** Absent when the entry covers the place and all that is in it. */
  glob: Glob | undefined;
  /** The pattern also applies outside its place. */
  anywhere: boolean;
}

/** A folder that `$PROJECT` stands for. One that is too wide can be denied, but is never opened. */
export interface Project {
  folder: string;
  tooWide: boolean;
}

export interface PathRules extends Pick<PathsData, "outside" | "unrooted"> {
  rooted: boolean;
  rule: string;
  /** Every entry's leading part up to its first wildcard, absolute or starting with `~`. */
  places: string[];
  /** Includes the `write` entries. */
  read: PathRule[];
  write: PathRule[];
  deny: PathRule[];
  ask: PathRule[];
  /** Each label that has entries. */
  labels: { label: Label; rules: PathRule[] }[];
  /** The last name of each `deny` or labelled pattern: what to look out for inside a folder. */
  watch: string[];
  /** The same for `ask`, which matters only to a call that writes inside a folder. */
  watchWrites: string[];
  base: string | undefined;
  projects: readonly string[];
  /** A project folder that the policy would have opened, had it not been too wide. */
  unopened: string | undefined;
}

const ANCHORED = /^(?:\/|~(?:\/|$)|[A-Za-z]:\/)/;
const PROJECT = /^\$PROJECT(?:\/+|$)/;
const WILDCARD = /[*?]/;
const VERBATIM_PREFIX = /^\/\/\?\/(UNC\/)?/i;

/** Without projects, `$PROJECT` is the folder of the file that says it. */
export function compilePaths(data: PathsData, projects?: readonly Project[]): PathRules {
  const places = new Map<string, number>();
  const [watch, watchWrites] = [new Set<string>(), new Set<string>()];
  let unopened: string | undefined;

  /** The entry's spellings, each with the folder at which it starts if it is relative. */
  const spellings = (entry: PathEntry, opens: boolean) =>
    (expandBraces(withSlashes(entry.value)) ?? []).flatMap((text) => {
      if (!PROJECT.test(text)) return { text, folder: entry.folder };
      const rest = text.replace(PROJECT, "");
      return (projects ?? [{ folder: entry.folder, tooWide: false }]).flatMap(({ folder, tooWide }) => {
        if (!opens || !tooWide) return { text: rest === "" ? "." : `./${rest}`, folder };
        unopened = folder;
        return [];
      });
    });

  const compile = (entry: PathEntry, watched?: Set<string>): PathRule[] =>
    spellings(entry, watched === undefined).map(({ text, folder }) => {
      const { start, names } = splitAtWildcard(text);
      const anywhere = watched !== undefined && (text.startsWith("**/") || /^[^/]*[*?][^/]*\/?$/.test(text));
      const pattern = anywhere ? ["**", ...names] : names;
      while (pattern.at(-1) === "**") pattern.pop();
      const last = pattern.at(-1);
      if (last !== undefined) watched?.add(last);
      const place = startingAt(folder, start);
      if (!places.has(place)) places.set(place, places.size);
      const glob = last === undefined ? undefined : compileGlob(pattern);
      return { entry, place: places.get(place) as number, glob, anywhere: anywhere && glob !== undefined };
    });

  const write = data.write.flatMap((entry) => compile(entry));
  const read = [...data.read.flatMap((entry) => compile(entry)), ...write];
  const deny = data.deny.flatMap((entry) => compile(entry, watch));
  const ask = data.ask.flatMap((entry) => compile(entry, watchWrites));
  const labels = LABELS.map((label) => ({
    label,
    rules: data.labels[label].flatMap((entry) => compile(entry, watch)),
  })).filter(({ rules }) => rules.length > 0);
  const [start] = data.base ? spellings(data.base, false) : [];
  const base = start && startingAt(start.folder, start.text);
  const folders = projects?.map(({ folder }) => folder) ?? [];
  const { rooted, rule, outside, unrooted } = data;
  const watched = { watch: [...watch], watchWrites: [...watchWrites] };
  return {
    rooted,
    rule,
    outside,
    unrooted,
    places: [...places.keys()],
    read,
    write,
    deny,
    ask,
    labels,
    base,
    ...watched,
    projects: folders,
    unopened,
  };
}

/** Either slash separates names, so that one policy serves every system. */
function withSlashes(text: string): string {
  const slashed = text.replaceAll("\\", "/");
  return slashed.startsWith("//") ? slashed.replace(VERBATIM_PREFIX, (_, share) => (share ? "//" : "")) : slashed;
}

function splitAtWildcard(text: string): { start: string; names: string[] } {
  const wildcard = text.search(WILDCARD);
  const cut = wildcard < 0 ? text.length : text.lastIndexOf("/", wildcard) + 1;
  const names = text.slice(cut).split("/");
  return { start: text.slice(0, cut), names: names.filter((name) => name !== "" && name !== ".") };
}

function startingAt(folder: string, path: string): string {
  if (ANCHORED.test(path)) return path;
  return path === "" || path === "." ? folder : `${folder.replace(/[/\\]$/, "")}/${path}`;
}

/** Syntax that means something elsewhere, and here would match nothing or the wrong thing. */
const UNSUPPORTED: readonly (readonly [RegExp, string])[] = [
  [/^\s*$/, "It is empty. Write `.` for the policy's own folder."],
  [/\0/, "It holds a NUL character. Remove it."],
  [/^\s|\s$/, "It starts or ends with white space. Remove that, or write `?` in its place."],
  [/^!/, "A leading `!` is not supported. List what to leave out under `deny`."],
  [/^(?:file:|[a-z][a-z\d+.-]+:\/\/)/i, "It is a URL. Write a plain path."],
  [
    /\$\{|(?:^|\/)\$[A-Z_][A-Z\d_]*(?:\/|$)|%[A-Za-z_]\w+%/,
    "Variables are not expanded. Write `~`, `$PROJECT` or the full path.",
  ],
  [/^~[\w.-]+\//, "Only `~/` is expanded. Write the other user's folder in full."],
  [/^[A-Za-z]:(?!\/)/, "A drive letter needs a slash after it, as in `C:/work`."],
  [/[[\]]/, "`[…]` is not supported. Write `{a,b}` for a choice, or `?` in place of a bracket in a name."],
  [/[?*+@!]\(/, "Groups such as `@(a|b)` are not supported. Write `{a,b}`."],
  [/[{}]/, "Braces must pair up and hold a choice, as in `{a,b}`. Write `?` in place of a brace in a name."],
  [/[^/]\*\*|\*\*[^/]/, "`**` must stand alone between slashes, as in `**/*.pem`."],
  [/^[^*?]*[*?].*\/\.\.(?:\/|$)/s, "`..` cannot follow a wildcard. Name the folder directly."],
];

/** Why an entry cannot be used and how to put it right, or undefined if it is sound. */
export function pathEntryProblem(list: PathList | "base", text: string): string | undefined {
  if (!text.isWellFormed()) return "It is not valid Unicode. Type it again.";
  if (text.includes("/") && /\\[ *?[\]{}()!]/.test(text)) {
    return "A backslash separates names and escapes nothing. Use `/` throughout, and `?` for a special character.";
  }
  const slashed = withSlashes(text);
  const spellings = expandBraces(slashed);
  if (spellings === undefined)
    return `Its braces give over ${MAX_ALTERNATIVES} choices. Split it into several entries.`;
  if (list === "base" && (spellings.length > 1 || WILDCARD.test(slashed))) {
    return "`base` is one folder, so it cannot be a pattern. Name the folder.";
  }
  return UNSUPPORTED.find(([syntax]) =>
    spellings.some((spelling) => syntax.test(spelling.replace(PROJECT, "./"))),
  )?.[1];
}
