import type { Location } from "../../engine/paths/facts.ts";
import { STAND_IN } from "../history/past-call.ts";
import { projectAt } from "../project.ts";
import { isPathEntry } from "./entries.ts";

/** With more things than this in use directly inside it, a folder is named in their place. */
const FEW = 5;
/** What is kept of the files in one folder. Only one that may not be a root needs more than a few. */
const MAX_FILES = 200;

/** The top of a disk, anyone's home folder, or the folder of those. */
const HOME_OR_ABOVE = /^(?:[A-Z]:|\/mnt\/[a-z])?(?:\/(?:home|Users)(?:\/[^/]+)?|\/root)?\/?$/i;
const SYSTEM = /^(?:\/private)?\/(?:etc|usr|var|bin|sbin|lib|dev|proc|sys|run|opt|mnt|srv|Volumes)$|^[A-Z]:\/Windows$/i;

export function isTooWide(folder: string): boolean {
  return HOME_OR_ABOVE.test(folder) || projectAt(folder).tooWide;
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

class Folder {
  readonly folders = new Map<string, Folder>();
  readonly files = new Set<string>();
  /** A call named the folder itself. */
  isUsed = false;
}

/** The places that calls used, and the narrowest roots that cover them and their like. */
export class Folders {
  private readonly top = new Folder();
  private readonly workplaces = new Set<string>();

  /** `workplace` is where the call started. One file there does not stand for the whole project. */
  add({ path, kind }: Location, workplace: string | undefined): void {
    if (path.includes(STAND_IN) || path === "/dev/null") return;
    if (workplace !== undefined) this.workplaces.add(workplace.replaceAll("\\", "/").replace(/\/$/, ""));
    const names = path.replace(/\/$/, "").split("/");
    const file = kind === "folder" ? undefined : names.pop();
    let folder = this.top;
    for (const name of names) {
      const next = folder.folders.get(name) ?? new Folder();
      folder.folders.set(name, next);
      folder = next;
    }
    if (file === undefined) folder.isUsed = true;
    else if (folder.files.size < MAX_FILES) folder.files.add(file);
  }

  /** Absolute and sorted. A place that is too wide, or that no entry can name, is left out. */
  roots(): string[] {
    return [...this.top.folders].flatMap(([name, folder]) => this.rootsIn(folder, name, true)).sort();
  }

  private rootsIn({ folders, files, isUsed }: Folder, path: string, isBelowWide: boolean): string[] {
    const isWide = isTooWide(path);
    const isBroad = isBelowWide || this.workplaces.has(path);
    const standsForParts = new Set([...folders.keys(), ...files]).size > FEW || (files.size > 0 && !isBroad);
    if (!isWide && isPathEntry(path) && (isUsed || (standsForParts && !SYSTEM.test(path)))) return [path];
    const own = [...files].map((name) => `${path}/${name}`).filter((file) => isPathEntry(file) && !isTooWide(file));
    const below = [...folders].filter(([name]) => !own.includes(`${path}/${name}`));
    return [...own, ...below.flatMap(([name, folder]) => this.rootsIn(folder, `${path}/${name}`, isWide))];
  }
}
