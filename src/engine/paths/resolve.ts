import { expandBraces, foldCase, foldForm, matchesName } from "../../policy/glob.ts";
import type { Proof } from "./facts.ts";
import { expandHome, type Reading, readingsOf } from "./readings.ts";
import type { Spot } from "./spot.ts";
import { cancelDots, hasDrive, type ParsedPath, parsePath, trimWindowsName, Unresolvable } from "./syntax.ts";
import type { Trail, Walker } from "./walker.ts";

/** Everywhere that one path's text may lead. */
export interface Resolved {
  trails: Trail[];
  /** Its readings that start at an unknown folder. */
  relative: string[];
}

/** An absolute path. The first `baseLength` names are the tool's folder. */
interface Route {
  root: Spot;
  names: string[];
  baseLength: number;
}

const PATTERN = /[*?[]|[+@!]\(|\{[^{}]*\.\./;

/** Follows a path from the policy or the gate. `real` is where the system takes it. */
export function resolvePlace(walker: Walker, text: string): { real: Trail[]; other: Trail[] } {
  const base = parseBase(walker, text);
  // A Windows entry in a policy that is shared with other systems leads nowhere on those.
  if (base?.root === undefined) return { real: [], other: [] };
  const [real = [], ...other] = follow(walker, { root: walker.root(base.root), names: base.names, baseLength: 0 });
  return { real, other: other.flat() };
}

/** Follows a path from a call in every way that a tool could, which may be to expand its patterns. */
export function resolvePath(walker: Walker, text: string, baseText: string | undefined, expands = true): Resolved {
  const resolved: Resolved = { trails: [], relative: [] };
  const base = parseBase(walker, baseText);
  walker.spend(1);
  const spellings = expands ? expandBraces(text) : [];
  if (spellings === undefined) throw new Unresolvable("its braces stand for too many paths. List the paths.");
  for (const reading of [...new Set([text, ...spellings])].flatMap((each) => readingsOf(each, walker.disk))) {
    const { root, names } = parseReading(walker, reading.path, base);
    walker.spend(names.length + (reading.path.length >> 4));
    const route = routeOf(walker, { root, names }, base);
    if (route !== undefined) {
      const trails = follow(walker, route).flat();
      resolved.trails = resolved.trails.concat(
        trails.filter((trail) => counts(reading, trail)),
        expands ? expandPattern(walker, route) : [],
      );
    } else if (reading.literal === undefined) {
      const opened = walker.disk.platform === "win32" ? names.map(trimWindowsName) : names;
      const known = cancelDots(opened).filter((name) => name !== "..");
      resolved.relative.push(known.join("/"));
    }
  }
  return resolved;
}

/** Whether the disk bears out that a value which only looks like a path is one. */
export function isProven(walker: Walker, text: string, baseText: string | undefined, proof: Proof): boolean {
  const base = parseBase(walker, baseText);
  return readingsOf(text, walker.disk).some(({ path }) => {
    const route = routeOf(walker, parseReading(walker, path, base), base);
    if (route === undefined) return false;
    if (proof === "file") {
      return follow(walker, route).some((trails) =>
        trails.some(({ end, lastLink }) => end.kind === "file" || lastLink),
      );
    }
    const start = walker.walk(route.root, route.names.slice(0, route.baseLength)).end;
    const [first, second] = route.names.slice(route.baseLength);
    // A share is never contacted to find out.
    if (route.names.includes("..", route.baseLength) || (route.baseLength === 0 && start.path.startsWith("//")))
      return true;
    if (first === undefined || start.child(first).kind === undefined) return false;
    // The route `/users/7` is not the folder `/Users`, unless more of it is there.
    if (start.parent !== undefined || !start.ignoresCase || start.listIfAble().includes(start.child(first)))
      return true;
    return second !== undefined && walker.walk(start, [first, second]).end.kind !== undefined;
  });
}

function parseBase({ disk }: Walker, text: string | undefined): ParsedPath | undefined {
  if (text === undefined) return undefined;
  const path = expandHome(text, disk);
  const homeRoot = disk.platform === "win32" ? parsePath(disk.home, "win32").root : undefined;
  return parsePath(path, disk.platform, homeRoot);
}

function parseReading({ disk }: Walker, path: string, base: ParsedPath | undefined): ParsedPath {
  const foreign = disk.platform !== "win32" && hasDrive(path) && !path.includes("\\") && !path.includes("..");
  if (foreign) return { root: path.slice(0, 3), names: parsePath(path.slice(3), disk.platform).names };
  return parsePath(path, disk.platform, base?.root);
}

function routeOf(walker: Walker, { root, names }: ParsedPath, base: ParsedPath | undefined): Route | undefined {
  if (root !== undefined) return { root: walker.root(root), names, baseLength: 0 };
  if (base?.root === undefined) return undefined;
  return { root: walker.root(base.root), names: [...base.names, ...names], baseLength: base.names.length };
}

/** The trails of each way to treat the route's dots, the system's own way first. */
function follow(walker: Walker, { root, names, baseLength }: Route): Trail[][] {
  if (walker.disk.platform === "win32") {
    const kept = cancelDots(names);
    while (kept[0] === "..") kept.shift();
    const trimmed = kept.map(trimWindowsName);
    const ways = trimmed.some((name, index) => name !== kept[index]) ? [trimmed, kept] : [kept];
    return ways.map((way) => walker.trails(root, way));
  }
  const physical = walker.trails(root, names);
  if (!names.includes("..")) return [physical];
  // A tool that cancels `..` by spelling knows its own folder either as it was given or as it really is.
  const realBase = walker.walk(root, names.slice(0, baseLength)).end;
  return [
    physical,
    walker.trails(root, cancelDots(names)),
    walker.trails(realBase, cancelDots(names.slice(baseLength))),
  ];
}

function counts({ literal }: Reading, { end, via }: Trail): boolean {
  if (literal === undefined) return true;
  const missing = end.lineage().find((spot) => spot.kind === undefined);
  return missing === undefined || !literal.test(missing.name) || via.some((spot) => literal.test(spot.name));
}

/** What a tool that expands patterns would find. Classes, ranges and groups are taken at their widest. */
function expandPattern(walker: Walker, { root, names, baseLength }: Route): Trail[] {
  const first = names.findIndex((name, index) => index >= baseLength && PATTERN.test(name));
  if (first < 0) return [];
  let trails = walker.trails(root, names.slice(0, first));
  for (const name of names.slice(first)) {
    const folders = new Map(trails.filter(({ end }) => end.kind === "folder").map((trail) => [trail.end, trail]));
    trails = [...folders].flatMap(([folder, { problem }]) =>
      matchesIn(walker, folder, name).map((trail) => ({ ...trail, problem: problem ?? trail.problem })),
    );
  }
  return trails.filter(({ end, lastLink }) => end.kind !== undefined || lastLink !== undefined);
}

function matchesIn(walker: Walker, folder: Spot, name: string): Trail[] {
  if (!PATTERN.test(name)) return [walker.walk(folder, [name])];
  if (name === "**") {
    const spots = [folder];
    for (const spot of spots) for (const child of walker.list(spot)) spots.push(child);
    return spots.map((spot) => walker.walk(spot, []));
  }
  const spots = walker.list(folder);
  const fold = folder.ignoresCase ? foldCase : foldForm;
  const pattern = fold(widest(name));
  walker.spend((spots.length * pattern.length) >> 6);
  return spots.filter((spot) => matchesName(pattern, fold(spot.name))).map((spot) => walker.walk(spot, []));
}

function widest(name: string): string {
  const open = name.search(/[?*+@!]\(|\{[^{}]*\.\.|\[[!^]?\]|\[:/);
  const plain = open < 0 ? name : `${name.slice(0, open)}*`;
  return plain.replace(/\[[^\]]*(\]|$)/g, (text, closed) => (closed ? "?" : text));
}
