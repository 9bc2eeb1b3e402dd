import { messageOf } from "../../base/errors.ts";
import { foldCase, foldForm } from "../../policy/glob.ts";
import type { Disk, Entry } from "./disk.ts";
import type { Kind, Location } from "./facts.ts";

const LETTER = /[A-Za-z]/;

/** One name on the disk, whether or not it exists. It asks the disk each thing once, and serves one survey. */
export class Spot {
  readonly name: string;
  readonly parent: Spot | undefined;
  readonly path: string;
  /** Why the disk could not say what is here. */
  failure: string | undefined;
  private readonly disk: Disk;
  private children: Map<string, Spot> | undefined;
  private found: Entry | undefined | null = null;
  private listedKind: Kind | undefined;
  private listing: Spot[] | undefined;
  private caseRule: boolean | undefined;
  private located: Location | undefined;

  /** A root's name is its whole path, with a final slash. */
  constructor(disk: Disk, name: string, parent?: Spot) {
    this.disk = disk;
    this.name = name;
    this.parent = parent;
    this.path = parent === undefined ? name : parent.pathOf(name);
  }

  /** A root that is judged by its spelling alone. Nothing on it is ever asked about. */
  static untouched(disk: Disk, name: string): Spot {
    const root = new Spot(disk, name);
    root.found = undefined;
    return root;
  }

  get entry(): Entry | undefined {
    if (this.found !== null) return this.found;
    this.found = undefined;
    try {
      if (this.parent === undefined || this.parent.kind === "folder") this.found = this.disk.entry(this.path);
    } catch (error) {
      this.failure = messageOf(error);
    }
    return this.found;
  }

  get kind(): Kind | undefined {
    return this.listedKind ?? this.entry?.kind;
  }

  child(name: string): Spot {
    this.children ??= new Map();
    let child = this.children.get(name);
    if (child === undefined) {
      child = new Spot(this.disk, name, this);
      this.children.set(name, child);
    }
    return child;
  }

  /** Throws if the folder cannot be read. */
  list(): Spot[] {
    if (this.kind !== "folder") return [];
    this.listing ??= this.disk.list(this.path).map(({ name, kind }) => {
      const child = this.child(name);
      child.listedKind = kind;
      return child;
    });
    return this.listing;
  }

  /** What is in it, or nothing if it cannot be read. */
  listIfAble(): Spot[] {
    try {
      return this.list();
    } catch {
      return [];
    }
  }

  /** The spots from the root down to this one. */
  lineage(): Spot[] {
    const spots: Spot[] = [];
    for (let spot: Spot | undefined = this; spot !== undefined; spot = spot.parent) spots.push(spot);
    return spots.reverse();
  }

  /** Ask only after every path has been followed, since the names met on the way show each folder's case rule. */
  get location(): Location {
    if (this.located !== undefined) return this.located;
    for (const spot of this.lineage()) spot.located ??= spot.locate();
    return this.location;
  }

  /** Whether names in this folder ignore case. That can change from one folder to the next on any system. */
  get ignoresCase(): boolean {
    this.caseRule ??= this.probeCase() ?? this.parent?.ignoresCase ?? this.disk.platform !== "linux";
    return this.caseRule;
  }

  /** Works out the case rule of each folder from here down in which a name has been met. */
  settleCase(): void {
    if (this.children === undefined || this.kind !== "folder") return;
    this.caseRule = this.ignoresCase;
    for (const child of this.children.values()) child.settleCase();
  }

  /** Whether another look at the same place came to the same case rule, for each folder from here down. */
  foldsLike(other: Spot): boolean {
    if (this.caseRule !== undefined && other.caseRule === !this.caseRule) return false;
    for (const [name, child] of this.children ?? []) {
      const same = other.children?.get(name);
      if (same !== undefined && !child.foldsLike(same)) return false;
    }
    return true;
  }

  private pathOf(name: string): string {
    return this.parent === undefined ? this.path + name : `${this.path}/${name}`;
  }

  private locate(): Location {
    const { parent, path, kind } = this;
    if (parent === undefined) return { path, key: path.toUpperCase(), caseless: false, kind };
    const above = parent.location;
    const caseless = above.caseless || parent.ignoresCase;
    return { path, key: `${above.key}${parent.fold(this.name)}/`, caseless, kind };
  }

  private fold(name: string): string {
    const { platform } = this.disk;
    if (!this.ignoresCase) return platform === "darwin" ? foldForm(name) : name;
    if (platform !== "win32") return foldCase(name);
    // NTFS maps one letter to one letter, and keeps Unicode forms apart.
    return name.replace(/./gs, (letter) => (letter.toUpperCase().length === 1 ? letter.toUpperCase() : letter));
  }

  /** Tries a name that is known to exist with one letter's case changed. */
  private probeCase(): boolean | undefined {
    if (this.kind !== "folder") return undefined;
    const telling = (spot: Spot) => LETTER.test(spot.name) && spot.kind !== undefined;
    let sample = [...(this.children?.values() ?? [])].find(telling);
    if (sample === undefined && this.entry?.volume !== this.parent?.entry?.volume) {
      sample = this.listIfAble().find(telling);
    }
    if (sample === undefined) return undefined;
    const twin = this.child(sample.name.replace(LETTER, swapCase));
    if (twin.entry === undefined) return false;
    if (twin.entry.id !== undefined && twin.entry.id === sample.entry?.id && !twin.entry.hardLinked) return true;
    const listed = this.listIfAble();
    return !(listed.includes(sample) && listed.includes(twin));
  }
}

function swapCase(letter: string): string {
  return letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase();
}
