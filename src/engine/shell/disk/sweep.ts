import { expandBraces } from "../../../policy/glob.ts";
import type { Spot } from "../../paths/spot.ts";
import type { Walker } from "../../paths/walker.ts";
import { Ignores, ignorePattern } from "./ignore.ts";
import { compilePattern } from "./pattern.ts";
import type { Filter, Sweep } from "./queries.ts";

/** One thing that a sweep meets. */
interface Met {
  spot: Spot;
  isFolder: boolean;
  /** Its path as the program spells it, starting with the word that it was given. */
  spelt: string;
  /** Its path from the program's folder, if it lies below that. */
  names: readonly string[] | undefined;
}

interface Visit extends Met {
  depth: number;
  ignores: Ignores | undefined;
  /** The notable folders above it. One is reported once anything in it is reached. */
  above: readonly Spot[];
  /** A folder above it was taken whole, or kept with all that is in it. */
  taken: "whole" | "kept" | undefined;
}

export interface Swept {
  /** The notable things that it reaches. */
  inside: Set<Spot>;
  /** Where the links that it opens lead. */
  targets: Set<Spot>;
  /** Called with the spelt path of everything that it reaches. */
  onName(spelt: string): void;
}

/** Finds what a program that goes through a folder would reach there. */
export function sweepFolder(
  walker: Walker,
  isNotable: (spot: Spot) => boolean,
  start: { spot: Spot; spelt: string; base: Spot | undefined },
  sweep: Sweep,
  swept: Swept,
): void {
  const decide = compileFilters(sweep.filters);
  const lineage = start.spot.lineage();
  const baseAt = start.base ? lineage.indexOf(start.base) : -1;
  const names = baseAt < 0 ? undefined : lineage.slice(baseAt + 1).map(({ name }) => name);
  const first = { spot: start.spot, isFolder: true, spelt: start.spelt, names };
  const ignores = sweep.ignores && Ignores.above(walker.disk, sweep.ignores, start.spot);
  const isWhole = (met: Met) => sweep.whole && (decide(met)?.keep ?? !sweep.onlyKept);
  const visits: Visit[] = [{ ...first, depth: 0, ignores, above: [], taken: isWhole(first) ? "whole" : undefined }];
  const entered = new Set([start.spot]);

  for (const folder of visits) {
    if (folder.taken !== "whole" && folder.depth >= (sweep.depth ?? Number.POSITIVE_INFINITY)) continue;
    const entries = walker.list(folder.spot);
    const rules = folder.ignores?.inside(folder.spot);
    walker.spend((entries.length * (sweep.filters.length + (rules?.size ?? 0))) >> 7);
    for (const spot of entries) {
      const end = spot.kind === "link" && sweep.links !== "skip" ? walker.walk(spot, []).end : spot;
      const isFolder = end.kind === "folder" && (end === spot || sweep.links === "follow");
      const spelt = `${folder.spelt.replace(/\/$/, "")}/${spot.name}`;
      const met = { spot, isFolder, spelt, names: folder.names && [...folder.names, spot.name] };
      const filter = folder.taken === "whole" ? undefined : decide(met);
      if (folder.taken !== "whole" && isPassedOver(met, filter, sweep, rules)) continue;
      const isReached = folder.taken === "whole" || (filter?.keep ?? (folder.taken === "kept" || !sweep.onlyKept));
      const above = isFolder && isNotable(spot) ? [...folder.above, spot] : folder.above;
      if (isReached && (!isFolder || (sweep.listed && !sweep.filesOnly))) {
        swept.onName(spelt);
        for (const each of above) swept.inside.add(each);
        if (isNotable(spot) && (spot.kind !== "link" || sweep.links !== "skip" || sweep.listed)) swept.inside.add(spot);
      }
      if (end !== spot && (isReached || isFolder)) swept.targets.add(end);
      if (!isFolder || entered.has(end)) continue;
      // A folder that one link leads to under a name that is dropped may be met again under its own.
      if (end !== spot) entered.add(end);
      const isKept = filter?.keep && filter.style === "pathspec";
      const taken = sweep.whole && isReached ? "whole" : (folder.taken ?? (isKept ? "kept" : undefined));
      visits.push({ ...met, spot: end, depth: folder.depth + 1, ignores: rules, above, taken });
    }
  }
}

/** Whether it is left out with all that is in it. */
function isPassedOver(
  { spot, isFolder }: Met,
  filter: Filter | undefined,
  sweep: Sweep,
  rules: Ignores | undefined,
): boolean {
  if (filter && !filter.keep) return filter.on !== "entry" || !isFolder;
  if (filter?.style === "ignore") return false;
  if (sweep.ignores === "git" && spot.name === ".git") return true;
  const isIgnored = rules?.verdictOn(spot);
  if (isIgnored) return true;
  if (sweep.endings && !isFolder) return !sweep.endings.some((ending) => spot.name.endsWith(`.${ending}`));
  return isIgnored === undefined && sweep.skipsHidden === true && spot.name.startsWith(".");
}

function compileFilters(filters: readonly Filter[]): (met: Met) => Filter | undefined {
  const tests = filters.map((filter) => ({ filter, fits: testOf(filter) })).reverse();
  return (met) =>
    tests.find(({ filter, fits }) => filter.on !== (met.isFolder ? "file" : "folder") && fits(met))?.filter;
}

/** A path that cannot be told from the program's folder is kept by every filter that keeps, and dropped by none. */
function testOf({ pattern, keep, style, caseless }: Filter): (met: Met) => boolean {
  if (style === "ignore") {
    const tests = (expandBraces(pattern) ?? (keep ? ["*"] : [])).map((each) => ignorePattern(each, keep, caseless));
    const isAnchored = pattern
      .replace(/^\*\*\//, "")
      .slice(0, -1)
      .includes("/");
    return ({ spot, names, isFolder }) =>
      !names && isAnchored ? keep : tests.some((fits) => fits(names ?? [spot.name], isFolder));
  }
  const fits = compilePattern(pattern, keep, caseless);
  if (style === "pathspec") return ({ names }) => (names ? fits(names.join("/")) : keep);
  return style === "name" ? ({ spot }) => fits(spot.name) : ({ spelt }) => fits(spelt);
}
