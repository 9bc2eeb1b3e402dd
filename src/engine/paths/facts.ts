import type { Change, Operand } from "../shell/disk/queries.ts";

export type Platform = "linux" | "darwin" | "win32";
export type Kind = "file" | "folder" | "link";

/** What must exist before a value that only looks like a path counts as one: its first name, or the whole file. */
export type Proof = "start" | "file";

/** One path from a call, as the agent spelt it. */
export interface PathQuery {
  path: string;
  /** The folder in which the tool resolves it, if that is known. */
  base?: string | undefined;
  write: boolean;
  /** If it is a folder, the tool acts on everything in it. */
  recursive?: boolean | undefined;
  /** Paths that the tool moves or copies to it. */
  receives?: string[] | undefined;
  proof?: Proof | undefined;
  /** Present if the path, and each that it receives, is a shell's word. */
  operand?: Operand | undefined;
}

/** Everything to find out from the disk for one call. It stands alone: answering it takes no policy. */
export interface DiskNeeds {
  paths: PathQuery[];
  /** Where the policy's `paths` entries start. */
  places: readonly string[];
  policyFiles: readonly string[];
  /** The folders in which a host's project settings count. */
  projects?: readonly string[] | undefined;
  /** Patterns for the names to report from inside a folder, besides credentials and the places above. */
  watch: readonly string[];
  /** Links, moves and copies that the call makes itself. Each operand is also followed through them. */
  changes?: readonly Change[] | undefined;
}

export interface Location {
  /** Absolute, with `/` between names on every system. */
  path: string;
  /** The path with each name folded by its volume's rules, and a final `/`. Equal keys mean the same place. */
  key: string;
  /** Whether a folder on the way ignores case. */
  caseless: boolean;
  /** Absent if nothing is there yet. */
  kind?: Kind | undefined;
}

export interface PathFacts {
  /** The query's proof was lacking, so the value is not a path. */
  dismissed?: boolean;
  /** Why the path cannot be followed to its end, and what to do about it. */
  problem?: string | undefined;
  /** Why an operand may not mean what it seems to, as the end of a sentence about it. */
  doubt?: string | undefined;
  /** Where the tool may end up, under each way of reading the path. */
  targets: Location[];
  /** Other names of the targets: links on the way, hard links and second mounts. */
  aliases: Location[];
  /** Notable things that the call reaches inside a target, or would put there. */
  inside: Location[];
  /** Readings that are relative to an unknown folder, less their `.` and `..` names. */
  relative: string[];
}

/** The keys of one place. */
export interface Place {
  /** Where it really is, and the links that lead there. */
  keys: string[];
  /** Where else a tool could take its spelling to lead. These can deny a path, but never permit one. */
  otherKeys: string[];
}

/** The kinds of place that belong to the gate itself. */
export const GUARDED_KINDS = ["state", "policy", "token", "wiring", "program"] as const;
export type Guarded = (typeof GUARDED_KINDS)[number];

/** The answer to `DiskNeeds`. `paths` and `places` are in the order in which they were asked. */
export interface DiskFacts {
  platform: Platform;
  paths: PathFacts[];
  places: Place[];
  guarded: { kind: Guarded; keys: string[] }[];
  /** Where credentials are kept on this machine, leaving out absent ones that their names would give away. */
  credentials: { name: string; keys: string[] }[];
}
