import { matchesSequence } from "../../../policy/glob.ts";
import type { Disk } from "../../paths/disk.ts";
import type { Spot } from "../../paths/spot.ts";
import { compilePattern, isMalformed } from "./pattern.ts";

/** Whether a path, as names from the rule's own folder, fits a pattern. */
export type PathTest = (names: readonly string[], isFolder: boolean) => boolean;

interface Rule {
  fits: PathTest;
  ignores: boolean;
  /** How many names lead to the folder that holds it. */
  depth: number;
}

const MAX_RULES = 2000;

/** Stars with which git, unlike its manual, can cross folders. */
const LOOSE_STARS = /[^/]\*\*\/|\/\*{3}/;

/** Compiles one pattern in the syntax of `.gitignore`. `wide` is as for `compilePattern`. */
export function ignorePattern(pattern: string, wide: boolean, caseless = false): PathTest {
  if (wide && LOOSE_STARS.test(pattern)) return () => true;
  if (!wide && (pattern.includes("//") || pattern.split("/").some(isMalformed))) return () => false;
  const onlyFolders = pattern.endsWith("/");
  const parts = pattern.split("/").filter(Boolean);
  const tests = new Map(parts.map((part) => [part, compilePattern(part, wide, caseless)]));
  const fitsName = (part: string, name: string) => tests.get(part)?.(name) ?? true;
  // A last `**` stands for what is inside a folder, and not for the folder.
  const sequence = parts.at(-1) === "**" ? [...parts, ""] : parts;
  const isAnchored = pattern.slice(0, -1).includes("/");
  return (names, isFolder) => {
    if (parts.length === 0 || (onlyFolders && !isFolder)) return false;
    return isAnchored
      ? matchesSequence(sequence, names, "**", fitsName)
      : fitsName(parts[0] as string, names.at(-1) ?? "");
  };
}

/** The ignore rules that hold in one folder. */
export class Ignores {
  private readonly disk: Disk;
  private readonly tool: "git" | "ripgrep";
  /** Git's rules, and then those of `.ignore` and `.rgignore`, each of which outranks all before it. */
  private readonly ranks: readonly (readonly Rule[])[];
  private readonly inRepository: boolean;

  private constructor(disk: Disk, tool: "git" | "ripgrep", ranks: readonly (readonly Rule[])[], inRepository: boolean) {
    this.disk = disk;
    this.tool = tool;
    this.ranks = ranks;
    this.inRepository = inRepository;
  }

  static above(disk: Disk, tool: "git" | "ripgrep", folder: Spot): Ignores {
    const none = new Ignores(disk, tool, [[], [], []], false);
    return folder
      .lineage()
      .slice(0, -1)
      .reduce((rules, each) => rules.inside(each), none);
  }

  inside(folder: Spot): Ignores {
    const git = folder.child(".git");
    const isRoot = git.kind !== undefined;
    const [inherited = [], plain = [], own = []] = this.ranks;
    const above = isRoot ? this.read(git.child("info").child("exclude"), folder) : inherited;
    const inRepository = this.inRepository || isRoot;
    const more = (rules: readonly Rule[], name: string) => [...rules, ...this.read(folder.child(name), folder)];
    const others = this.tool === "git" ? [] : [more(plain, ".ignore"), more(own, ".rgignore")];
    return new Ignores(this.disk, this.tool, [inRepository ? more(above, ".gitignore") : [], ...others], inRepository);
  }

  get size(): number {
    return this.ranks.reduce((sum, rules) => sum + rules.length, 0);
  }

  /** True if it is ignored, false if a rule with `!` asks for it, and undefined if no rule fits. */
  verdictOn(spot: Spot): boolean | undefined {
    const names = spot.lineage().map(({ name }) => name);
    for (const rules of this.ranks.toReversed()) {
      const rule = rules.findLast(({ fits, depth }) => fits(names.slice(depth), spot.kind === "folder"));
      if (rule) return rule.ignores;
    }
    return undefined;
  }

  private read(file: Spot, folder: Spot): Rule[] {
    if (file.kind === undefined) return [];
    const depth = folder.lineage().length;
    const lines = file.kind === "file" ? this.disk.read(file.path)?.split(/\r?\n/) : undefined;
    // Rules that cannot be read may ask for anything.
    if (!lines || lines.length > MAX_RULES) return [{ fits: () => true, ignores: false, depth }];
    return lines
      .map((line, index) => this.trimmed(index === 0 ? this.unmarked(line) : line))
      .filter((line) => line !== "" && !line.startsWith("#"))
      .map((line) => {
        const ignores = !line.startsWith("!");
        const pattern = ignores ? line : withoutChoices(line.slice(1));
        return { fits: ignorePattern(pattern, !ignores), ignores, depth };
      });
  }

  /** Git skips a byte-order mark. Only some versions of ripgrep do, so there it counts only before a `!`. */
  private unmarked(line: string): string {
    return line.replace(this.tool === "git" ? /^\uFEFF/ : /^\uFEFF(?=!)/, "");
  }

  /** Git drops only spaces from a line's end, and ripgrep any white space. */
  private trimmed(line: string): string {
    const isBlank = this.tool === "git" ? / / : /\p{White_Space}/u;
    if (line.endsWith("\\ ")) return line;
    let end = line.length;
    while (isBlank.test(line.charAt(end - 1))) end--;
    return line.slice(0, this.tool === "git" && line[end - 1] === "\\" ? end + 1 : end);
  }
}

/** Puts `*` for ripgrep's `{a,b}`. */
function withoutChoices(pattern: string): string {
  const [open, close] = [pattern.indexOf("{"), pattern.lastIndexOf("}")];
  return open >= 0 && close > open ? `${pattern.slice(0, open)}*${pattern.slice(close + 1)}` : pattern;
}
