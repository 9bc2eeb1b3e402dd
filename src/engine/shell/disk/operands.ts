import type { PathQuery, Proof } from "../../paths/facts.ts";
import { isProven, type Resolved, resolvePath } from "../../paths/resolve.ts";
import type { Spot } from "../../paths/spot.ts";
import type { Trail, Walker } from "../../paths/walker.ts";
import { compilePattern, hasWildcard, unescapePattern } from "./pattern.ts";
import type { Operand, Splitting } from "./queries.ts";
import { sweepFolder } from "./sweep.ts";

/** Where one of a shell's words leads. */
export interface Expanded extends Resolved {
  /** Each trail's end with the name that the program is given for it. */
  words: { spot: Spot; spelt: string; base: Spot | undefined }[];
  doubt?: string | undefined;
}

const BREAKS: Record<Splitting, RegExp> = { words: /[\s'"\\]/, patterns: /[\s*?[\\]/ };

/** Why a file's name would not reach a program as one path, if it would not. */
export function nameDoubt(spelt: string, splits: Splitting | undefined): string | undefined {
  if (spelt.startsWith("-"))
    return "stands for a file whose name starts with `-`, and so would be an option. Put `./` before it.";
  if (spelt.includes("\n") || (splits && BREAKS[splits].test(spelt))) {
    return "stands for a file whose name would be split into other words. Quote it, or use `find -exec`.";
  }
  return undefined;
}

/** Expands a word as the shell does, and follows each result. The word itself counts too, as it does when nothing matches. */
export function resolveOperand(
  walker: Walker,
  pattern: string,
  base: string | undefined,
  operand: Operand,
  proof?: Proof,
): Expanded {
  const expanded: Expanded = { trails: [], relative: [], words: [] };
  const typed = unescapePattern(pattern);
  for (const folder of foldersOf(walker, base)) {
    const follow = (path: string) => resolvePath(walker, path, folder, false);
    const here = follow(".").trails[0]?.end;
    const matchesOf = (each = "") =>
      hasWildcard(each) ? expand(walker, each, operand, (path) => follow(path).trails[0]?.end) : [];
    const matches = matchesOf(pattern);
    for (const match of [...matches, ...matchesOf(operand.listing)])
      expanded.doubt ??= nameDoubt(match, operand.splits);
    for (const word of new Set([typed, ...matches])) {
      if (proof && !isProven(walker, word, folder, proof)) continue;
      let spelt = word;
      const there = operand.within !== undefined || operand.orHere ? follow(word).trails[0]?.end.kind : undefined;
      if (operand.within !== undefined && there === "folder") spelt = `${word}/${operand.within}`;
      else if (operand.orHere && there === undefined) spelt = ".";
      const { trails, relative } = follow(spelt);
      const staysOnLink = operand.link && !/\/\.?$/.test(spelt);
      for (const trail of trails.map((each) => (staysOnLink ? toLastLink(each) : each))) {
        expanded.trails.push(trail);
        expanded.words.push({ spot: trail.end, spelt, base: here });
      }
      if (operand.remade && trails.some(({ end, lastLink }) => lastLink || end.kind === "file"))
        expanded.doubt ??= "would turn from a file or link into a folder. Remove it in a command of its own.";
      expanded.relative.push(...relative);
    }
  }
  if (operand.repository) expanded.doubt ??= expanded.trails.map(({ end }) => repositoryDoubt(end)).find(Boolean);
  return expanded;
}

/** Adds what the operand's sweep reaches, and says whether any name in it is doubtful. */
export function sweepOperand(
  walker: Walker,
  isNotable: (spot: Spot) => boolean,
  { operand }: PathQuery,
  words: Expanded["words"],
  found: { inside: Set<Spot>; targets: Set<Spot> },
): string | undefined {
  const { sweep, splits } = operand ?? {};
  if (!sweep) return undefined;
  let doubt: string | undefined;
  const onName = (spelt: string) => {
    // Only `find` puts `./` before what it prints.
    if (sweep.listed)
      doubt ??= nameDoubt(sweep.filesOnly && sweep.ignores ? spelt.replace(/^\.\//, "") : spelt, splits);
  };
  for (const start of new Map(words.map((word) => [word.spot, word])).values()) {
    if (start.spot.kind === "folder") sweepFolder(walker, isNotable, start, sweep, { ...found, onName });
  }
  return doubt;
}

function toLastLink(trail: Trail): Trail {
  const { lastLink, via } = trail;
  if (lastLink === undefined) return trail;
  return { ...trail, end: lastLink, via: via.slice(0, via.indexOf(lastLink)), lastLink: undefined, problem: undefined };
}

/** After `cd link/..` the shell is where the spelling leads, or with `-P` or if that is missing, where the link does. */
function foldersOf(walker: Walker, base: string | undefined): (string | undefined)[] {
  if (base === undefined || !base.includes("..") || base.startsWith(".")) return [base];
  const [root = "", ...names] = base.split("/");
  const parentOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
  const real = (path: string) => resolvePath(walker, `${path}/`, undefined, false).trails[0]?.end.path ?? path;
  let folders = [root === "~" ? real(root) : root];
  for (const name of names.filter((each) => each !== "" && each !== ".")) {
    const next = folders.flatMap((folder) =>
      name === ".." ? [parentOf(folder), parentOf(real(folder))] : `${folder}/${name}`,
    );
    folders = [...new Set(next)];
  }
  return folders.map((folder) => `${folder}/`);
}

function expand(
  walker: Walker,
  pattern: string,
  { sweep }: Operand,
  find: (path: string) => Spot | undefined,
): string[] {
  const parts = pattern.split("/");
  let paths = [""];
  for (const [index, part] of parts.entries()) {
    const isLast = index === parts.length - 1;
    const slash = isLast ? "" : "/";
    if (!hasWildcard(part)) {
      paths = paths.map((path) => path + unescapePattern(part) + slash);
      continue;
    }
    const fits = compilePattern(part, true);
    const showsDots = /^\\?\.|^\[/.test(part);
    const next = part === "**" && !isLast ? [...paths] : [];
    for (const path of paths) {
      const folder = find(path || ".");
      const spots = folder?.kind === "folder" ? walker.list(folder) : [];
      walker.spend((spots.length * part.length) >> 6);
      for (const { name, kind } of spots) {
        if ((name.startsWith(".") && !showsDots) || !fits(name)) continue;
        // A name with `/` after it matches only a folder.
        if (!isLast && kind !== "folder" && (kind === "file" || find(path + name)?.kind !== "folder")) continue;
        next.push(path + name + slash);
        // Zsh, and Bash with `globstar`, take `**` for any number of folders.
        if (part === "**" && kind === "folder") paths.push(`${path + name}/`);
      }
      // Older shells match `..` too.
      if (part.startsWith(".") && (sweep || !isLast) && fits("..")) next.push(`${path}..${slash}`);
    }
    paths = next;
  }
  return paths;
}

/** Git takes any folder with these names in it for a repository, and runs what that folder's `config` tells it to. */
function repositoryDoubt(start: Spot): string | undefined {
  for (const folder of start.lineage().reverse()) {
    if (folder.name === ".git" || folder.child(".git").kind !== undefined) break;
    if (
      folder.child("HEAD").kind !== undefined &&
      ["objects", "commondir"].some((name) => folder.child(name).kind !== undefined)
    ) {
      return "is in a bare repository, whose settings can make git run anything. Work in a checkout.";
    }
  }
  return undefined;
}
