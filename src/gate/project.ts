import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { GatelatchError } from "../base/errors.ts";
import type { Project } from "../policy/paths.ts";

/** The folder itself, so that repointing a link to it later moves nothing. */
export function realFolder(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/**
 * The same path for every way of reaching a policy's folder. The file itself may be a link that is later repointed.
 * `advice` says how else to name one, for when there is no such file.
 */
export function findPolicy(path: string, advice: string): string {
  if (existsSync(path)) return join(realpathSync(dirname(path)), basename(path));
  const message = `There is no policy at ${path}. ${advice}, or write one with \`gatelatch init\`.`;
  throw new GatelatchError("policy_invalid", message);
}

/** An agent that was started at the top of a disk, in the home folder or above it has no project. */
export function projectAt(folder: string): Project {
  const wide = new Set<string | undefined>();
  for (const start of new Set([homedir(), realFolder(homedir())])) {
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
