import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { GatelatchError } from "../base/errors.ts";
import { realFolder } from "../gate/project.ts";

/** The same path for every way of reaching the file's folder. The file itself may be a link that is later repointed. */
export function policyPath(given: string): string {
  const path = resolve(given);
  if (existsSync(path)) return join(realpathSync(dirname(path)), basename(path));
  throw new GatelatchError(
    "policy_invalid",
    `There is no policy at ${path}. Name one with --policy, or write one with \`gatelatch init\`.`,
  );
}

export function projectFolder(given = "."): string {
  if (statSync(given, { throwIfNoEntry: false })?.isDirectory()) return realFolder(given);
  throw new GatelatchError("bad_usage", `There is no folder at ${resolve(given)}. Correct --project.`);
}
