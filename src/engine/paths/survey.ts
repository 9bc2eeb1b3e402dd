import { stagesOf } from "../shell/disk/changes.ts";
import { type Expanded, resolveOperand, sweepOperand } from "../shell/disk/operands.ts";
import type { Disk } from "./disk.ts";
import type { DiskFacts, DiskNeeds, Location, PathFacts, PathQuery } from "./facts.ts";
import type { KeptLandmarks } from "./kept-landmarks.ts";
import { type GuardedPath, Landmarks } from "./landmarks.ts";
import { isProven, type Resolved, resolvePath, resolvePlace } from "./resolve.ts";
import type { Spot } from "./spot.ts";
import { Unresolvable } from "./syntax.ts";
import { type Trail, Walker } from "./walker.ts";

/** Every change has the later paths followed again, so the two together need a limit of their own. */
const MAX_STAGED_WORK = 1_000_000;
const WORK_PER_PATH = 20;

/** A query whose paths have been followed. */
interface Followed extends Resolved, Partial<Pick<Expanded, "words" | "doubt">> {
  query: PathQuery;
  sources: Trail[];
}

/** What one query comes to, beyond the ends of its own trails. */
interface Reach {
  targets: Set<Spot>;
  inside: Set<Spot>;
}

/** What a survey asks of the landmarks, whether they were found for this call or for an earlier one. */
type Bearings = Pick<Landmarks, "facts" | "isNotable" | "aliasesOf">;

/**
 * Answers a call's needs from any disk. `own` lists the gate's places there, beyond the policy's files.
 * `kept` must have been found for the same needs, and have just been borne out by the disk.
 */
export function surveyDisk(
  needs: DiskNeeds,
  disk: Disk,
  own: readonly GuardedPath[] = [],
  kept?: KeptLandmarks,
): DiskFacts {
  const facts = (kept && surveyBeside(kept, needs, new Walker(disk))) ?? surveyOnce(needs, new Walker(disk), own);
  try {
    surveyStages(needs, disk, own, facts);
  } catch (error) {
    const doubt = `cannot be followed: ${problemOf(error)}`;
    for (const [index, { operand }] of needs.paths.entries())
      if (operand) facts.paths[index] = both(facts.paths[index] as PathFacts, { ...noFacts(), doubt });
  }
  return facts;
}

/** Adds where a command's paths lead after each of its own changes. */
function surveyStages(needs: DiskNeeds, disk: Disk, own: readonly GuardedPath[], facts: DiskFacts): void {
  let work = 0;
  for (const stage of stagesOf(disk, needs.changes ?? [])) {
    const later = [...needs.paths.entries()].filter(
      ([, { operand }]) => operand && (operand.changes ?? stage.count) >= stage.count,
    );
    const walker = new Walker(stage.disk);
    const { paths } = surveyOnce({ ...needs, paths: later.map(([, query]) => query) }, walker, own);
    for (const [at, [index]] of later.entries())
      facts.paths[index] = both(facts.paths[index] as PathFacts, paths[at] as PathFacts);
    work += walker.work + later.length * WORK_PER_PATH;
    if (work > MAX_STAGED_WORK)
      throw new Unresolvable("this command makes links or moves, and then uses too many files. Split it up.");
  }
}

function both(a: PathFacts, b: PathFacts): PathFacts {
  if (a.dismissed || b.dismissed) return a.dismissed ? b : a;
  const all = (list: "targets" | "aliases" | "inside") => [
    ...new Map([...a[list], ...b[list]].map((each) => [`${each.kind} ${each.key}`, each])).values(),
  ];
  const [problem, doubt] = [a.problem ?? b.problem, a.doubt ?? b.doubt];
  return { ...a, problem, doubt, targets: all("targets"), aliases: all("aliases"), inside: all("inside") };
}

function surveyOnce(needs: DiskNeeds, walker: Walker, own: readonly GuardedPath[]): DiskFacts {
  return surveyAmong(new Landmarks(walker, needs, own), needs, walker);
}

/** Undefined in the rare cases where the call's paths and the landmarks must be followed together. */
function surveyBeside({ landmarks, facts, root }: KeptLandmarks, needs: DiskNeeds, walker: Walker) {
  let mayAlias = false;
  const bearings: Bearings = {
    facts: () => facts,
    isNotable: (spot) => landmarks.isNotable(spot),
    aliasesOf(spot) {
      mayAlias ||= landmarks.mayAlias(spot);
      return [];
    },
  };
  const found = surveyAmong(bearings, needs, walker);
  return !mayAlias && walker.root("/").foldsLike(root) ? found : undefined;
}

function surveyAmong(landmarks: Bearings, needs: DiskNeeds, walker: Walker): DiskFacts {
  walker.sharesClosed = true;
  const followed = needs.paths.map((query) => followQuery(walker, query));
  const paths = followed.map((each) => ("query" in each ? describe(walker, landmarks, each) : each));
  return { platform: walker.disk.platform, paths, ...landmarks.facts() };
}

function noFacts(): PathFacts {
  return { targets: [], aliases: [], inside: [], relative: [] };
}

function problemOf(error: unknown): string {
  if (error instanceof Unresolvable) return error.message;
  throw error;
}

function followQuery(walker: Walker, query: PathQuery): Followed | PathFacts {
  const { path, base, proof, receives = [], operand } = query;
  let proven = proof === undefined;
  try {
    if (operand) {
      const sources = receives.flatMap((source) => resolveOperand(walker, source, base, {}).trails);
      const expanded = resolveOperand(walker, path, base, operand, proof);
      if (proven || expanded.trails.length > 0) return { query, sources, ...expanded };
    } else proven ||= proof !== undefined && isProven(walker, path, base, proof);
    if (proven) {
      const sources = receives.flatMap((source) => resolvePath(walker, source, base).trails);
      return { query, sources, ...resolvePath(walker, path, base) };
    }
  } catch (error) {
    const problem = problemOf(error);
    // Text that cannot even be parsed as a path is no evidence of one, but running out of steps proves nothing.
    if (proven || walker.exhausted) return { ...noFacts(), problem };
  }
  return { ...noFacts(), dismissed: true };
}

function describe(walker: Walker, landmarks: Bearings, followed: Followed): PathFacts {
  const { query, trails, relative, sources, words = [] } = followed;
  let { doubt } = followed;
  const ends = new Set(trails.map(({ end }) => end));
  const reach: Reach = { targets: new Set(ends), inside: new Set() };
  const aliases = new Set(trails.flatMap(({ via }) => via));
  let problem = trails.find((trail) => trail.problem !== undefined)?.problem;
  try {
    // What lies directly in a folder that is changed is always reported, since `paths.ask` may name it.
    const isNotable = (spot: Spot) => (query.write && ends.has(spot.parent as Spot)) || landmarks.isNotable(spot);
    doubt = sweepOperand(walker, isNotable, query, words, reach) ?? doubt;
    for (const end of ends) {
      if (query.recursive) addContents(walker, isNotable, end, !query.write, reach.inside);
      for (const source of sources) {
        addArrivals(walker, landmarks, source.end, end, reach);
        // Moving or copying to a folder that exists keeps the source's own name.
        const { name } = source.lastLink ?? source.end;
        if (end.kind === "folder") addArrivals(walker, landmarks, source.end, end.child(name), reach);
      }
    }
    const base = query.base === undefined ? undefined : resolvePlace(walker, query.base).real[0]?.end;
    for (const target of reach.targets) for (const alias of landmarks.aliasesOf(target, base)) aliases.add(alias);
  } catch (error) {
    problem ??= problemOf(error);
  }
  const { targets, inside } = reach;
  for (const target of targets) aliases.delete(target);
  for (const { end, lastLink } of trails) {
    // Moving, deleting or replacing acts on the link itself.
    if (lastLink !== undefined && query.write && (query.recursive || end.kind !== "folder")) targets.add(lastLink);
  }
  return { problem, doubt, targets: locate(targets), aliases: locate(aliases), inside: locate(inside), relative };
}

function locate(spots: Set<Spot>): Location[] {
  return Array.from(spots, (spot) => spot.location);
}

/** Moving and deleting leave what a link points to alone. Reading may not. */
function addContents(
  walker: Walker,
  isNotable: (spot: Spot) => boolean,
  folder: Spot,
  followLinks: boolean,
  found: Set<Spot>,
): void {
  const folders = new Set([folder]);
  for (const each of folders) {
    for (const spot of walker.list(each)) {
      if (isNotable(spot)) found.add(spot);
      const reached = followLinks && spot.kind === "link" ? walker.walk(spot, []).end : spot;
      if (reached !== spot) found.add(reached);
      if (reached.kind === "folder") folders.add(reached);
    }
  }
}

/** What the source and all that is in it would be called at the destination, and what a copy would write through. */
function addArrivals(walker: Walker, landmarks: Bearings, source: Spot, destination: Spot, reach: Reach): void {
  const pairs: [Spot, Spot][] = [[source, destination]];
  for (const [from, to] of pairs) {
    walker.spend(to.path.length >> 8);
    const { end, problem } = walker.walk(to, []);
    if (problem !== undefined) throw new Unresolvable(problem);
    if (landmarks.isNotable(to)) reach.inside.add(to);
    if (end !== to || to.entry?.hardLinked) reach.targets.add(end);
    for (const spot of walker.list(from)) pairs.push([spot, end.child(spot.name)]);
  }
}
