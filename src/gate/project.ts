import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Project } from "../policy/paths.ts";

/** The folder itself, so that repointing a link to it later moves nothing. */
export function realFolder(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/** An agent that was started at the top of a disk, in the home folder or above it has no project. */
export function projectAt(folder: string): Project {
  const wide = new Set<string | undefined>();
  for (const start of [homedir(), realFolder(homedir())]) {
    for (let path = start; path !== resolve(path, ".."); path = resolve(path, "..")) wide.add(identityOf(path));
  }
  return { folder, tooWide: resolve(folder, "..") === resolve(folder) || wide.has(identityOf(folder)) };
}

/** The same for every spelling of one folder. */
function identityOf(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return ino > 0n ? `${dev}:${ino}` : path;
  } catch {
    return path;
  }
}
