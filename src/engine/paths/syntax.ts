import type { Platform } from "./facts.ts";

/** A path that cannot be followed. The message says why and what to do, as the end of a sentence about the path. */
export class Unresolvable extends Error {}

export interface ParsedPath {
  /** `/`, `C:/` or `//server/share/`. Absent if the path is relative. */
  root: string | undefined;
  names: string[];
}

const DRIVE = /^[A-Za-z]:[/\\]/;
const NAMESPACE = /^(?:\/\/[?.]|\/\?\?)(?:\/|$)/;
const DEVICE = /^(?:CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(?:COM|LPT)[1-9¹²³]) *(?:\.|$)/i;

/** Whether it starts as a Windows path does. Elsewhere, such a path leads nowhere that a policy can permit. */
export function hasDrive(path: string): boolean {
  return DRIVE.test(path);
}

/** `baseRoot` is the root of the tool's folder, which completes Windows forms such as `\work` and `C:work`. */
export function parsePath(path: string, platform: Platform, baseRoot?: string): ParsedPath {
  if (platform === "win32") return parseWindows(path.replaceAll("\\", "/"), baseRoot);
  return { root: path.startsWith("/") ? "/" : undefined, names: namesOf(path) };
}

function namesOf(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

function parseWindows(path: string, baseRoot: string | undefined): ParsedPath {
  if (NAMESPACE.test(path)) {
    const rest = path.slice(4);
    if (/^UNC\/[^/?.]/i.test(rest)) return parseWindows(`/${rest.slice(3)}`, undefined);
    // After `\\.\`, a `..` climbs out of the drive and into the list of devices.
    if (hasDrive(rest) && !namesOf(rest).includes("..")) return parseWindows(rest, undefined);
    throw new Unresolvable("it is a Windows device path. Give an ordinary path, such as `C:\\work\\a.txt`.");
  }
  if (path.startsWith("//")) {
    const [server, share, ...names] = path.split("/").filter(Boolean);
    if (share === undefined) throw new Unresolvable("it names a server but no share. Give the full path.");
    return { root: `//${server}/${share}/`, names: windowsNames(names.join("/")) };
  }
  if (/^[A-Za-z]:/.test(path)) {
    const root = `${path.slice(0, 2).toUpperCase()}/`;
    if (hasDrive(path)) return { root, names: windowsNames(path.slice(3)) };
    if (baseRoot === undefined || baseRoot === root) return { root: undefined, names: windowsNames(path.slice(2)) };
    throw new Unresolvable("it starts at another drive's current folder, which is unknown. Give the full path.");
  }
  return { root: path.startsWith("/") ? baseRoot : undefined, names: windowsNames(path) };
}

/** An alternate stream, as in `a.txt:notes`, is judged as the file that carries it. */
function windowsNames(path: string): string[] {
  return namesOf(path).map((spelt) => {
    const name = spelt.split(":", 1)[0] as string;
    if (DEVICE.test(name)) throw new Unresolvable("Windows keeps that name for a device. Choose another name.");
    if (spelt !== ".." && (/^[. ]*$/.test(name) || /[<>]/.test(name))) {
      throw new Unresolvable("Windows programs disagree about one of its names. Use plain names.");
    }
    return name;
  });
}

/** A name as most Windows programs open it. Those that use `\\?\` paths, as Node does, keep the dots and spaces. */
export function trimWindowsName(name: string): string {
  let end = name.length;
  while (name !== ".." && (name[end - 1] === "." || name[end - 1] === " ")) end--;
  return name.slice(0, end);
}

/** Lets each `..` cancel the name before it, without asking the disk. Any that are left over come first. */
export function cancelDots(names: readonly string[]): string[] {
  const kept: string[] = [];
  for (const name of names) {
    if (name === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else kept.push(name);
  }
  return kept;
}
