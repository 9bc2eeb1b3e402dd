import { foldCase, foldForm } from "../../policy/glob.ts";
import type { Disk, Entry } from "./disk.ts";
import type { Platform } from "./facts.ts";

/** A file system as a table. Paths are absolute, and the folders above them exist without being listed. */
export interface DiskTable {
  platform?: Platform;
  home?: string;
  /** The default is true except on Linux. */
  caseless?: boolean;
  /** A path that ends in a slash is a folder. */
  files?: string[];
  /** Further files, each with its text. */
  texts?: Record<string, string>;
  /** Each symbolic link, junction or mapped drive, and what it points to. */
  links?: Record<string, string>;
  /** Each further name of a file, and its first. */
  hardLinks?: Record<string, string>;
  /** Each Windows short name as a path, and the long name that it stands for. */
  shortNames?: Record<string, string>;
  /** Other users' home folders. */
  users?: Record<string, string>;
}

const HOMES = { linux: "/home/user", darwin: "/Users/user", win32: "C:/Users/user" };

export function memoryDisk(table: DiskTable = {}): Disk {
  const { platform = "linux", home = HOMES[platform], caseless = platform !== "linux" } = table;
  const entries = new Map<string, Entry>();
  const folders = new Map<string, Map<string, Entry>>();

  const namesOf = (path: string) => path.split(platform === "win32" ? /[/\\]/ : "/").filter(Boolean);
  const keyOf = (names: string[]) => {
    const path = names.join("/");
    if (caseless) return platform === "win32" ? path.toUpperCase() : foldCase(path);
    return platform === "darwin" ? foldForm(path) : path;
  };
  const add = (names: string[], entry: Entry) => {
    const key = keyOf(names);
    const stored = { id: key, ...entry };
    entries.set(key, stored);
    const name = names.at(-1);
    if (name === undefined) return;
    const above = names.slice(0, -1);
    if (!entries.has(keyOf(above))) add(above, { kind: "folder" });
    folders.set(keyOf(above), (folders.get(keyOf(above)) ?? new Map()).set(name, stored));
  };

  add(namesOf(home), { kind: "folder" });
  for (const path of table.files ?? []) add(namesOf(path), { kind: /[/\\]$/.test(path) ? "folder" : "file" });
  const texts = new Map(Object.entries(table.texts ?? {}).map(([path, text]) => [keyOf(namesOf(path)), text]));
  for (const path of Object.keys(table.texts ?? {})) add(namesOf(path), { kind: "file" });
  for (const [path, target] of Object.entries(table.links ?? {})) add(namesOf(path), { kind: "link", target });
  for (const [path, first] of Object.entries(table.hardLinks ?? {})) {
    for (const each of [path, first]) add(namesOf(each), { kind: "file", id: keyOf(namesOf(first)), hardLinked: true });
  }
  for (const [path, name] of Object.entries(table.shortNames ?? {})) {
    entries.set(keyOf(namesOf(path)), { kind: "file", name });
  }

  const users = new Map(Object.entries(table.users ?? {}));
  return {
    platform,
    home,
    homeOf: (user) => users.get(user),
    entry: (path) => entries.get(keyOf(namesOf(path))),
    read: (file) => texts.get(keyOf(namesOf(file))) ?? "",
    list: (folder) => [...(folders.get(keyOf(namesOf(folder))) ?? [])].map(([name, { kind }]) => ({ name, kind })),
  };
}
