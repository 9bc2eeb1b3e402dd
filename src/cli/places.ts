import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { GatelatchError } from "../base/errors.ts";
import { findPolicy, realFolder } from "../gate/project.ts";

/** Where set-up keeps the policy, unless it is told otherwise. */
export function defaultPolicyPath(): string {
  return join(homedir(), ".config", "gatelatch", "gatelatch.yaml");
}

export function policyPath(given: string): string {
  const path = resolve(given);
  // Notepad adds `.txt`, and Explorer hides it.
  const near = [path, path.replace(/\.yaml$/, ".yml"), `${path}.txt`];
  const meant = [...near, defaultPolicyPath()].find((each) => existsSync(each));
  return findPolicy(path, `Name one with --policy${meant ? ` (there is one at ${meant})` : ""}`);
}

export function projectFolder(given = "."): string {
  if (statSync(given, { throwIfNoEntry: false })?.isDirectory()) return realFolder(given);
  throw new GatelatchError("bad_usage", `There is no folder at ${resolve(given)}. Correct --project.`);
}
