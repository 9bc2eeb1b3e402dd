import { type Dirent, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Disk, Entry } from "../engine/paths/disk.ts";
import type { DiskFacts, DiskNeeds, Kind } from "../engine/paths/facts.ts";
import { KeptLandmarks } from "../engine/paths/kept-landmarks.ts";
import type { GuardedPath } from "../engine/paths/landmarks.ts";
import { surveyDisk } from "../engine/paths/survey.ts";
import { Absences } from "./absences.ts";
import { installedPlaces, platform } from "./installation.ts";
import { inheritedTokenFiles } from "./remote/address.ts";
import { issuedTokenFiles } from "./token-files.ts";

const MAX_NAME_BYTES = 255;
const MAX_IGNORE_BYTES = 200_000;

/** The places that belong to the gate, besides its policy. */
export interface OwnPlaces {
  stateFolder: string;
  tokenFiles?: readonly string[] | undefined;
  /** The file by which the command was started, if that was in another process. */
  script?: string | undefined;
}

/** What has been found at each path, for calls that are judged at one moment. */
export type SeenEntries = Map<string, Entry | undefined>;

/** Answers a call's needs from this machine's file system. Every call looks afresh, since links change. */
export function gatherDisk(
  needs: DiskNeeds,
  { stateFolder, tokenFiles = inheritedTokenFiles(), script }: OwnPlaces,
  seen: SeenEntries = new Map(),
): DiskFacts {
  const absences = new Absences();
  const disk: Disk = {
    platform,
    home: homedir(),
    homeOf,
    entry: (path) => recall(seen, path, absences),
    list,
    read,
  };
  const tokens = [...tokenFiles, ...issuedTokenFiles(stateFolder)].map((path) => ({ kind: "token" as const, path }));
  const writes = needs.paths.some(({ write }) => write);
  const installed = writes ? installedPlaces(needs.projects ?? [], script) : [];
  const own: GuardedPath[] = [{ kind: "state", path: resolve(stateFolder) }, ...tokens, ...installed];
  return surveyDisk(needs, disk, own, keptFor(needs, disk, own, writes));
}

/** By a policy's list of places, one for calls that read and one for those that write. */
const kept = new WeakMap<object, Map<boolean, KeptLandmarks>>();

/** None at a policy's first call, so that a process which judges just one keeps nothing. */
function keptFor(needs: DiskNeeds, disk: Disk, own: GuardedPath[], writes: boolean): KeptLandmarks | undefined {
  const byKind = kept.get(needs.places);
  if (!byKind) kept.set(needs.places, new Map());
  if (!byKind || platform === "win32") return undefined;
  if (!byKind.get(writes)?.holdFor(needs, disk, own)) byKind.set(writes, new KeptLandmarks(needs, disk, own));
  return byKind.get(writes);
}

function recall(seen: SeenEntries, path: string, absences: Absences): Entry | undefined {
  if (!seen.has(path)) seen.set(path, entry(path, absences));
  return seen.get(path);
}

function kindOf(found: Stats | Dirent): Kind {
  if (found.isSymbolicLink()) return "link";
  return found.isDirectory() ? "folder" : "file";
}

function entry(path: string, absences: Absences): Entry | undefined {
  if (absences.has(path)) return undefined;
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats === undefined) absences.add(path);
    else if (stats.isDirectory()) absences.sawFolder(path, stats);
    return stats && describe(path, stats);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // An overlong name cannot exist. An overlong path can, since links let a tool reach it in shorter hops.
    if (code === "ENAMETOOLONG" && Buffer.byteLength(basename(path)) > MAX_NAME_BYTES) return undefined;
    // The code alone, since Node's message repeats the path.
    throw code === undefined ? error : new Error(code);
  }
}

function describe(path: string, stats: Stats): Entry {
  const kind = kindOf(stats);
  const volume = String(stats.dev);
  // File numbers on Windows, and on some Linux volumes, do not fit a double.
  const ino = Number.isSafeInteger(stats.ino) ? stats.ino : lstatSync(path, { bigint: true }).ino;
  const id = ino > 0 ? `${volume}:${ino}` : undefined;
  if (kind === "link") return { kind, volume, id, target: decoded(readlinkSync(path)) };
  if (platform === "win32" && /^[A-Z]:\/$/.test(path)) {
    const target = realpathSync.native(path);
    if (target.toUpperCase() !== resolve(path)) return { kind: "link", target };
  }
  return { kind, volume, id, hardLinked: kind === "file" && stats.nlink > 1, name: storedName(path) };
}

/** Bytes that are not UTF-8 come back as U+FFFD, and would send the gate somewhere other than the tool. */
function decoded(target: string): string {
  if (target.includes("\ufffd")) throw new Error("a link's target is not UTF-8");
  return target;
}

/** Windows has short names, and macOS ignores some invisible characters. */
function storedName(path: string): string | undefined {
  if (platform === "linux" || path.endsWith("/") || !/[~\u0080-\uffff]/.test(basename(path))) return undefined;
  return basename(realpathSync.native(path));
}

function list(folder: string): { name: string; kind: Kind }[] {
  return readdirSync(folder, { withFileTypes: true }).map((found) => ({ name: found.name, kind: kindOf(found) }));
}

function read(file: string): string | undefined {
  try {
    // Opening a pipe or a device could wait for ever.
    const stats = lstatSync(file);
    return stats.isFile() && stats.size <= MAX_IGNORE_BYTES ? readFileSync(file, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

function homeOf(user: string): string | undefined {
  if (platform !== "linux") {
    const sibling = join(dirname(homedir()), user);
    return lstatSync(sibling, { throwIfNoEntry: false }) && sibling;
  }
  const accounts = lstatSync("/etc/passwd", { throwIfNoEntry: false }) ? readFileSync("/etc/passwd", "utf8") : "";
  return accounts
    .split("\n")
    .find((line) => line.startsWith(`${user}:`))
    ?.split(":")[5];
}
