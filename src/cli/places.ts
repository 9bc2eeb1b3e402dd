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
  const isSetUp = !existsSync(given) && existsSync(defaultPolicyPath());
  return findPolicy(resolve(given), `Name one with --policy${isSetUp ? ` (set-up's is ${defaultPolicyPath()})` : ""}`);
}

export function projectFolder(given = "."): string {
  if (statSync(given, { throwIfNoEntry: false })?.isDirectory()) return realFolder(given);
  throw new GatelatchError("bad_usage", `There is no folder at ${resolve(given)}. Correct --project.`);
}
