import { foldForm } from "../../policy/glob.ts";
import type { Disk } from "./disk.ts";
import { Spot } from "./spot.ts";
import { parsePath, Unresolvable } from "./syntax.ts";

export const MAX_ENTRIES = 250_000;
const MAX_STEPS = 1_000_000;
/** No system follows more: Linux stops at 40, macOS at 32 and Windows at 63. */
const MAX_LINKS = 63;

/** Names that lead somewhere different for each process, or that open a file by its number. */
const PER_PROCESS = /^\/(?:proc\/(?:thread-)?self|dev\/(?:fd|stdin|stdout|stderr)|\.vol|\.nofollow|\.resolve)$/i;
/** Besides non-ASCII letters, these three have a second Unicode form: Kelvin sign, Greek question mark and varia. */
const HAS_OTHER_FORM = /[K;`\u0080-\uffff]/;

/** Where a path led. */
export interface Trail {
  end: Spot;
  /** The path's other names: each link on the way, with the rest of the path after it. */
  via: Spot[];
  /** The path's last name, if that is a link. */
  lastLink: Spot | undefined;
  problem: string | undefined;
  /** A name was missing, but its folder holds the same name in another Unicode form. */
  metTwin: boolean;
}

/** Follows paths as the operating system would, within limits that hold for a whole call. */
export class Walker {
  readonly disk: Disk;
  /** Once set, a share that has not been met yet is never contacted: merely looking sends it the user's login. */
  sharesClosed = false;
  private readonly roots = new Map<string, Spot>();
  private readonly closedShares = new Set<Spot>();
  private readonly twins = new Map<Spot, Map<string, Spot>>();
  private steps = 0;
  private entries = 0;

  constructor(disk: Disk) {
    this.disk = disk;
  }

  /** How many names it has followed or listed. */
  get work(): number {
    return this.steps + this.entries;
  }

  root(name: string): Spot {
    let root = this.roots.get(name.toUpperCase());
    if (root === undefined) {
      const closed = this.sharesClosed && name.startsWith("//");
      const foreign = name !== "/" && this.disk.platform !== "win32";
      root = closed || foreign ? Spot.untouched(this.disk, name) : new Spot(this.disk, name);
      if (closed) this.closedShares.add(root);
      this.roots.set(name.toUpperCase(), root);
    }
    return root;
  }

  /** The trail as the system follows it, and as a tool that accepts either Unicode form of a name does. */
  trails(start: Spot, names: readonly string[]): Trail[] {
    const trail = this.walk(start, names);
    return trail.metTwin ? [trail, this.walk(start, names, true)] : [trail];
  }

  /** Goes on past a missing name, since the tool may create it. */
  walk(start: Spot, names: readonly string[], takeTwins = false): Trail {
    const trail: Trail = { end: start, via: [], lastLink: undefined, problem: undefined, metTwin: false };
    const ahead = names.toReversed();
    this.spend(names.length);
    for (let links = 0; ; ) {
      const here = trail.end;
      trail.problem ??= this.problemAt(here);
      if (here.kind === "link") {
        if (++links > MAX_LINKS) return { ...trail, problem: "its links form a loop. Give the file's real path." };
        this.enterLink(trail, ahead);
        continue;
      }
      const name = ahead.pop();
      if (name === undefined) return trail;
      // macOS opens `file/..namedfork/data` as the file itself.
      if (here.kind === "file") trail.via.push(here);
      trail.end = name === ".." ? (here.parent ?? here) : this.step(trail, name, takeTwins);
    }
  }

  /** A folder's entries, counted against the call's limit. */
  list(folder: Spot): Spot[] {
    let spots: Spot[];
    try {
      spots = folder.list();
    } catch {
      throw new Unresolvable("a folder inside it cannot be read. Name the files that you mean.");
    }
    this.entries += spots.length;
    if (this.entries <= MAX_ENTRIES) return spots;
    throw new Unresolvable("it reaches more files than one call may. Work on smaller folders, one at a time.");
  }

  get exhausted(): boolean {
    return this.steps > MAX_STEPS;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.exhausted) throw new Unresolvable("this call's paths are too intricate. Send fewer at a time.");
  }

  private step(trail: Trail, name: string, takeTwins: boolean): Spot {
    const folder = trail.end;
    const next = folder.child(name);
    if (next.entry !== undefined) return next.entry.name === undefined ? next : folder.child(next.entry.name);
    const twin = folder.kind === "folder" && HAS_OTHER_FORM.test(name) ? this.twin(folder, name) : undefined;
    if (twin === undefined) return next;
    trail.metTwin = true;
    return takeTwins ? twin : next;
  }

  private twin(folder: Spot, name: string): Spot | undefined {
    let byForm = this.twins.get(folder);
    if (byForm === undefined) {
      byForm = new Map(folder.listIfAble().map((spot) => [foldForm(spot.name), spot]));
      this.twins.set(folder, byForm);
    }
    return byForm.get(foldForm(name));
  }

  private enterLink(trail: Trail, ahead: string[]): void {
    const link = trail.end;
    const target = link.entry?.target;
    if (target === undefined) throw new Unresolvable("a link on the way cannot be read. Give the file's real path.");
    if (ahead.length === 0) trail.lastLink ??= link;
    if (!ahead.includes("..")) trail.via.push(ahead.reduceRight((spot, name) => spot.child(name), link));
    const { root, names } = parsePath(target, this.disk.platform, link.lineage()[0]?.path);
    this.spend(ahead.length + names.length + 1);
    ahead.push(...names.reverse());
    trail.end = root === undefined ? (link.parent ?? link) : this.root(root);
  }

  private problemAt(spot: Spot): string | undefined {
    if (this.closedShares.has(spot)) {
      return "it is on a network share that the policy does not name. Ask the user to add the share to `paths`.";
    }
    if (spot.kind === undefined && spot.parent?.kind !== "folder") return undefined;
    if (spot.failure !== undefined) return `the gate cannot examine it (${spot.failure}). Choose another path.`;
    if (isPerProcess(spot)) {
      return "where it leads depends on the process that opens it. Give the file's real path.";
    }
    return undefined;
  }
}

function isPerProcess({ path, kind }: Spot): boolean {
  // The first letter rules most paths out, and spares a hook compiling the patterns.
  if (!"pPdD.".includes(path.charAt(1))) return false;
  return PER_PROCESS.test(path) || (kind === "link" && /^\/proc\/\d+\//.test(path));
}
