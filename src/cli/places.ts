import { statSync } from "node:fs";
import { resolve } from "node:path";
import { GatelatchError } from "../base/errors.ts";
import { findPolicy, realFolder } from "../gate/project.ts";

export function policyPath(given: string): string {
  return findPolicy(resolve(given), "Name one with --policy");
}

export function projectFolder(given = "."): string {
  if (statSync(given, { throwIfNoEntry: false })?.isDirectory()) return realFolder(given);
  throw new GatelatchError("bad_usage", `There is no folder at ${resolve(given)}. Correct --project.`);
}
