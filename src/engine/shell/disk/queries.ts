/** How a name is broken up: `words` at spaces and quotes, as by `xargs`; `patterns` also with its wildcards expanded. */
export type Splitting = "words" | "patterns";

/** Keeps or drops some of what a sweep meets. The last filter that fits decides. */
export interface Filter {
  pattern: string;
  keep: boolean;
  /** Dropping a `folder`, or `any` that is one, drops all that is in it. An `entry` is only ever itself. */
  on: "file" | "folder" | "any" | "entry";
  /** What it is compared with: the last name, the path as `find` prints it, or the path by git's or ripgrep's rules. */
  style: "name" | "path" | "pathspec" | "ignore";
  caseless?: boolean | undefined;
}

/** Which of the files below a folder a program reaches. */
export interface Sweep {
  /** `open` reaches the file that a link leads to, and `follow` also goes into a folder. */
  links: "skip" | "open" | "follow";
  filters: readonly Filter[];
  /** A file that no filter keeps is passed over. */
  onlyKept?: boolean | undefined;
  /** The only endings that count, for files that no filter decides. */
  endings?: readonly string[] | undefined;
  skipsHidden?: boolean | undefined;
  ignores?: "git" | "ripgrep" | undefined;
  depth?: number | undefined;
  filesOnly?: boolean | undefined;
  /** A folder that is kept is taken with all that is in it. */
  whole?: boolean | undefined;
  /** The names are handed to another program as its words. */
  listed?: boolean | undefined;
}

/** Marks a path query as a shell's word: `\` escapes, and other wildcards are matched as the shell matches them. */
export interface Operand {
  sweep?: Sweep | undefined;
  splits?: Splitting | undefined;
  /** The program acts on a last link itself. */
  link?: boolean | undefined;
  /** If the path is a folder, the program acts on this name in it. */
  within?: string | undefined;
  /** If nothing is at the path, it was no path, and the program sweeps its own folder. */
  orHere?: boolean | undefined;
  /** A pattern for names in it that are handed to the program, which does not open them. */
  listing?: string | undefined;
  /** It is made after a removal, so a file or link that is there now may be gone by then. */
  remade?: boolean | undefined;
  /** Git looks for its settings from here upwards. */
  repository?: boolean | undefined;
  /** How many of the call's changes may come before it. Default: all. */
  changes?: number | undefined;
}

/** Something that a command makes, and that its other paths may lead through. */
export interface Change {
  /** A `relink` replaces a link that is there, and a `link` or `copy` goes into the folder that it leads to. */
  kind: "folder" | "file" | "link" | "relink" | "copy";
  base: string;
  to: string;
  /** What a link points to, or a pattern for what is copied or moved. */
  from?: string | undefined;
  /** It takes the place of what is at `to`, which the command may have removed or failed to make. */
  replaces?: boolean | undefined;
}
