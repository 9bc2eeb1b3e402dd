import type { Disk, Entry } from "../../paths/disk.ts";
import type { Spot } from "../../paths/spot.ts";
import { Unresolvable } from "../../paths/syntax.ts";
import { Walker } from "../../paths/walker.ts";
import { baseName } from "../value.ts";
import { resolveOperand } from "./operands.ts";
import { hasWildcard } from "./pattern.ts";
import type { Change } from "./queries.ts";

/** A disk as it would be after some of a command's changes. */
export interface Stage {
  disk: Disk;
  /** How many changes it has had. */
  count: number;
}

const MAX_FORKS = 64;

/** What stands at a path after a change: a new entry, or all that was at another path. */
type Made = Entry | { from: string };

/** The disks on which a command's paths must also pass. Nothing is ever taken away from them. */
export function* stagesOf(real: Disk, changes: readonly Change[]): Generator<Stage> {
  yield* linkStages(real, changes);
  if (changes.some(({ kind }) => kind === "file")) yield* nameStages(real, changes);
}

/** The disk after each change that could send a path somewhere new. A link that may replace a folder forks it. */
function* linkStages(real: Disk, changes: readonly Change[]): Generator<Stage> {
  let disks = [real];
  for (const [index, change] of changes.entries()) {
    if (change.kind === "file") continue;
    const after = disks.map((disk) => changed(disk, [change]));
    const altered = after.filter((disk, at) => disk !== disks[at]);
    if (change.kind !== "folder") for (const disk of altered) yield { disk, count: index + 1 };
    disks = change.replaces ? [...disks, ...altered] : after;
    if (disks.length > MAX_FORKS) throw new Unresolvable("this command makes too many links. Make fewer at a time.");
  }
}

/** The disk with the command's new files on it, before each copy that could carry their names somewhere else. */
function* nameStages(real: Disk, changes: readonly Change[]): Generator<Stage> {
  // A background job may write at any time, so a file whose name is spelt out is there from the start.
  const isSpeltOut = ({ kind, from = "" }: Change) => kind === "file" && !hasWildcard(from);
  const folders = changes.filter(({ kind }) => kind === "folder");
  let disk = changed(changed(real, folders), changes.filter(isSpeltOut));
  yield { disk, count: 0 };
  for (const [index, change] of changes.entries()) {
    if (change.kind === "folder" || change.replaces || isSpeltOut(change)) continue;
    const next = changed(disk, [change]);
    if (next !== disk) yield { disk: next, count: index + 1 };
    disk = next;
  }
}

function changed(disk: Disk, changes: readonly Change[]): Disk {
  const walker = new Walker(disk);
  walker.sharesClosed = true;
  const made = new Map(changes.flatMap((change) => [...tryToMake(walker, change)]));
  return made.size > 0 ? withMade(disk, made) : disk;
}

/** A change whose own paths cannot be followed is refused for that, so it need not be made. */
function tryToMake(walker: Walker, change: Change): Map<string, Made> {
  try {
    return madeBy(walker, change);
  } catch (error) {
    if (error instanceof Unresolvable) return new Map();
    throw error;
  }
}

function madeBy(walker: Walker, { kind, base, to, from, replaces }: Change): Map<string, Made> {
  const ends = (pattern: string, link: boolean) =>
    resolveOperand(walker, pattern, base, { link }).trails.map(({ end }) => end);
  const made = new Map<string, Made>();
  for (const end of ends(to, kind === "relink")) {
    const places = (name: string): Spot[] => (end.kind === "folder" && !replaces ? [end.child(name)] : ends(to, true));
    if (from === undefined) {
      if (end.kind === undefined) made.set(end.path, { kind: kind === "folder" ? kind : "file" });
    } else if (kind === "file") {
      const names = ends(from, true).flatMap((source) => (source.kind === "folder" ? [] : source.name));
      for (const spot of names.flatMap(places)) if (spot.kind === undefined) made.set(spot.path, { kind });
    } else if (kind !== "copy") {
      const target = from.replace(/^~(?=\/|$)/, walker.disk.home);
      // Where no folder is in the way, the same change without `replaces` has made this link.
      if (replaces && end.kind !== "folder") continue;
      for (const { path } of places(baseName(target))) made.set(path, { kind: "link", target });
    } else {
      for (const source of ends(from, true).filter((spot) => spot.kind === "folder" || spot.kind === "link")) {
        // With `-T`, or a source that ends in `/.`, a folder's contents land in the destination itself.
        const all = source.kind === "folder" ? [end, ...places(source.name)] : places(source.name);
        for (const { path } of all) made.set(path, { from: source.path });
      }
    }
  }
  return made;
}

function withMade(disk: Disk, made: ReadonlyMap<string, Made>): Disk {
  const sourcesOf = (path: string) =>
    [...made].flatMap(([at, what]) =>
      "from" in what && (path === at || path.startsWith(`${at}/`)) ? what.from + path.slice(at.length) : [],
    );
  const below = (path: string) =>
    [...made.keys()].filter((at) => at.startsWith(path.endsWith("/") ? path : `${path}/`));
  // A link or file may stand where the other disk has a folder on the way.
  const known = new Map<string, Entry | undefined>();
  const entryOn = (path: string): Entry | undefined => {
    if (known.has(path)) return known.get(path);
    const parent = path.slice(0, path.lastIndexOf("/"));
    const found = parent.includes("/") && entryOn(parent)?.kind !== "folder" ? undefined : disk.entry(path);
    known.set(path, found);
    return found;
  };
  const entry = (path: string): Entry | undefined => {
    const own = made.get(path);
    if (own && "kind" in own) return own;
    const copied = sourcesOf(path).map(entryOn).find(Boolean);
    if (copied) return { kind: copied.kind, target: copied.target };
    return entryOn(path) ?? (below(path).length > 0 ? { kind: "folder" } : undefined);
  };
  const list = (folder: string) => {
    const prefix = folder.endsWith("/") ? folder : `${folder}/`;
    const listed = [folder, ...sourcesOf(folder)].flatMap((path) =>
      entryOn(path)?.kind === "folder" ? disk.list(path) : [],
    );
    const kinds = new Map(listed.map(({ name, kind }) => [name, kind]));
    for (const at of below(folder)) {
      const name = at.slice(prefix.length).split("/", 1)[0] as string;
      kinds.set(name, entry(prefix + name)?.kind ?? "folder");
    }
    return [...kinds].map(([name, kind]) => ({ name, kind }));
  };
  return { ...disk, entry, list, read: (path) => disk.read(sourcesOf(path).find(entryOn) ?? path) };
}
