import type { Kind, Platform } from "./facts.ts";

export interface Entry {
  kind: Kind;
  /** What a link points to. A mapped Windows drive is a link to its share. */
  target?: string | undefined;
  /** The name that it is stored under, where folding the name asked for would not give it: `PROGRA~1`. */
  name?: string | undefined;
  volume?: string | undefined;
  /** The same for every name of one file. Absent if the volume cannot tell. */
  id?: string | undefined;
  hardLinked?: boolean | undefined;
}

/** All that the resolver asks of a file system. Paths are absolute, use `/`, and pass through no link. */
export interface Disk {
  platform: Platform;
  home: string;
  homeOf(user: string): string | undefined;
  /** What is at a path, without following a last link; undefined if nothing is. Throws if it cannot tell. */
  entry(path: string): Entry | undefined;
  /** Throws if the folder cannot be read. */
  list(folder: string): { name: string; kind: Kind }[];
  /** The text of an ignore file, or undefined if it cannot be read or is too large to be one. */
  read(file: string): string | undefined;
}
