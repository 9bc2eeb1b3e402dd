import { foldCase, matchesName } from "../../policy/glob.ts";
import { credentialName, HOME_CREDENTIALS } from "./credentials.ts";
import type { DiskFacts, DiskNeeds, Guarded } from "./facts.ts";
import { resolvePlace } from "./resolve.ts";
import type { Spot } from "./spot.ts";
import { Unresolvable } from "./syntax.ts";
import type { Trail, Walker } from "./walker.ts";

export interface GuardedPath {
  kind: Guarded;
  path: string;
}

/** How many entries of each protected folder are searched for a file's other names. */
const MAX_SEARCHED = 5000;

/** The places that a call's paths are compared with: the policy's entries, the gate's own files and credentials. */
export class Landmarks {
  private readonly places: { real: Trail[]; other: Trail[] }[];
  private readonly guarded: { kind: Guarded; trails: Trail[] }[];
  private readonly credentials: { name: string; trails: Trail[] }[];
  private readonly watch: string[];
  private readonly trails: Trail[];
  private keys: Set<string> | undefined;
  private mounts: Map<string, Set<Spot>> | undefined;
  private readonly searched = new Set<Spot>();
  private readonly hardLinks = new Map<string, Set<Spot>>();

  constructor(walker: Walker, needs: DiskNeeds, own: readonly GuardedPath[]) {
    const find = (path: string) => {
      const { real, other } = resolvePlace(walker, path);
      return [...real, ...other];
    };
    const policy = needs.policyFiles.map((path): GuardedPath => ({ kind: "policy", path }));
    this.places = needs.places.map((path) => findEntry(walker, path));
    this.guarded = [...own, ...policy].map(({ kind, path }) => ({ kind, trails: find(path) }));
    this.credentials = findCredentials(walker);
    this.watch = needs.watch.map(foldCase);
    this.trails = [
      ...[...this.guarded, ...this.credentials].flatMap(({ trails }) => trails),
      ...this.places.flatMap(({ real, other }) => [...real, ...other]),
    ];
  }

  facts(): Pick<DiskFacts, "places" | "guarded" | "credentials"> {
    return {
      places: this.places.map(({ real, other }) => ({ keys: keysOf(real), otherKeys: keysOf(other) })),
      guarded: this.guarded.map(({ kind, trails }) => ({ kind, keys: keysOf(trails) })),
      credentials: this.credentials.map(({ name, trails }) => ({ name, keys: keysOf(trails) })),
    };
  }

  /** Whether a rule may have something to say about a thing inside a folder. The rest need not be reported. */
  isNotable(spot: Spot): boolean {
    const { key, caseless, kind } = spot.location;
    this.keys ??= new Set(keysOf(this.trails));
    if (this.keys.has(key) || credentialName(key, caseless, kind === "folder") !== undefined) return true;
    const name = foldCase(spot.name);
    return this.watch.some((pattern) => matchesName(pattern, name));
  }

  /** Whether `aliasesOf` could find any. Unlike that, it takes a spot of another walker's. */
  mayAlias(spot: Spot): boolean {
    this.mounts ??= byId(this.everyAncestor(), new Map());
    for (const { entry, path } of spot.lineage()) {
      for (const same of (entry?.id !== undefined && this.mounts.get(entry.id)) || [])
        if (same.path !== path) return true;
    }
    return spot.entry?.hardLinked === true;
  }

  /** The same spot as reached through a landmark: a second mount of a folder above it, or a hard link. */
  aliasesOf(spot: Spot, base: Spot | undefined): Spot[] {
    this.mounts ??= byId(this.everyAncestor(), new Map());
    const lineage = spot.lineage();
    const aliases: Spot[] = [];
    for (const [depth, above] of lineage.entries()) {
      const id = above.entry?.id;
      for (const same of (id !== undefined && this.mounts.get(id)) || []) {
        if (same !== above) aliases.push(lineage.slice(depth + 1).reduce((at, { name }) => at.child(name), same));
      }
    }
    const { id, hardLinked } = spot.entry ?? {};
    if (id === undefined || !hardLinked) return aliases;
    for (const { end } of [...this.guarded, ...this.credentials].flatMap(({ trails }) => trails))
      this.search(end, true);
    for (const folder of [spot.parent, base, ...this.trails.map(({ end }) => end)]) this.search(folder, false);
    return [...aliases, ...(this.hardLinks.get(id) ?? [])];
  }

  private everyAncestor(): Set<Spot> {
    const spots = new Set(this.trails.map(({ end }) => end));
    for (const { parent } of spots) if (parent !== undefined) spots.add(parent);
    return spots;
  }

  private search(folder: Spot | undefined, deep: boolean): void {
    if (folder === undefined || this.searched.has(folder)) return;
    this.searched.add(folder);
    const spots = folder.listIfAble().slice(0, MAX_SEARCHED);
    for (let index = 0; deep && index < spots.length && spots.length < MAX_SEARCHED; index++) {
      spots.push(...(spots[index] as Spot).listIfAble().slice(0, MAX_SEARCHED));
    }
    byId(spots, this.hardLinks);
  }
}

/** An entry that this system cannot hold, such as `aux` on Windows, covers nothing. No call could use it either. */
function findEntry(walker: Walker, path: string): { real: Trail[]; other: Trail[] } {
  try {
    return resolvePlace(walker, path);
  } catch (error) {
    if (error instanceof Unresolvable) return { real: [], other: [] };
    throw error;
  }
}

/** Leaves out those that are absent and that their names would give away, which is most of them. */
function findCredentials(walker: Walker): { name: string; trails: Trail[] }[] {
  const home = resolvePlace(walker, "~").real[0]?.end;
  const found: { name: string; trails: Trail[] }[] = [];
  if (home === undefined) return found;
  for (const { name, names, knownByName } of HOME_CREDENTIALS) {
    const trail = walker.walk(home, names);
    if (!knownByName || trail.end.kind !== undefined || trail.via.length > 0) found.push({ name, trails: [trail] });
  }
  return found;
}

function byId(spots: Iterable<Spot>, index: Map<string, Set<Spot>>): Map<string, Set<Spot>> {
  for (const spot of spots) {
    const id = spot.entry?.id;
    if (id !== undefined) index.set(id, (index.get(id) ?? new Set()).add(spot));
  }
  return index;
}

function keysOf(trails: readonly Trail[]): string[] {
  const keys = new Set<string>();
  for (const { end, via } of trails) for (const spot of [end, ...via]) keys.add(spot.location.key);
  return [...keys];
}
