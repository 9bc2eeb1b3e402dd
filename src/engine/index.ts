// `gatelatch/engine`: judges calls with no I/O, clock or state, so it runs wherever JavaScript does.

import type { Call } from "../base/call.ts";
import { type Decision, decide } from "../base/decision.ts";
import { compilePolicy } from "../policy/compile.ts";
import type { PolicySource } from "../policy/data.ts";
import type { Policy } from "../policy/policy.ts";
import { type LoadSource, readPolicy } from "../policy/read.ts";
import type { Facts } from "./check.ts";
import { inspect } from "./inspect.ts";
import type { Disk } from "./paths/disk.ts";
import { surveyDisk } from "./paths/survey.ts";

export type { Call, Charge } from "../base/call.ts";
export type { Code, Decision, Finding, Retry, Verdict, Violation } from "../base/decision.ts";
export { JsonError, parseJson } from "../base/json/parse.ts";
export type { Json, JsonObject } from "../base/json/value.ts";
export type { Label, Labelled, Prerequisite } from "../base/labels.ts";
export { CallError, toCall } from "../base/to-call.ts";
export type { PolicyData, PolicySource } from "../policy/data.ts";
export { PolicyError, type Problem } from "../policy/errors.ts";
export { type Handling, handlingOf } from "../policy/handling.ts";
export { compileListedSchema, type ListedSchema } from "../policy/json-schema/listed.ts";
export type { Facts, Listed, Needs } from "./check.ts";
export type { Inspection, Judgement } from "./inspect.ts";
export { type DiskTable, memoryDisk } from "./paths/memory-disk.ts";
export type { Disk, LoadSource, Policy };
export { compilePolicy, decide, inspect, readPolicy, surveyDisk };

export interface PolicyOptions extends Partial<Pick<PolicySource, "name" | "folder">> {
  /** Supplies the files that the policy extends. Presets need no help. */
  load?: LoadSource;
}

/** Reads and compiles a policy's text. A `PolicyError` lists every problem in it. */
export async function loadPolicy(text: string, options: PolicyOptions = {}): Promise<Policy> {
  const { name = "gatelatch.yaml", folder = "/workspace", load = loadNothing } = options;
  return compilePolicy(await readPolicy({ text, name, folder }, load));
}

function loadNothing(): never {
  throw new Error("there are no files here. Give `loadPolicy` a `load` function.");
}

/** What a call is judged against. A call that needs something which is absent is denied. */
export interface World {
  disk?: Disk;
  /** The addresses of each name. */
  hosts?: Facts["hosts"];
}

/** Both steps at once: `inspect`, then judge by the facts that it needs. Budgets and run state need a ledger. */
export function judge(policy: Policy, call: Call, { disk, hosts }: World = {}): Decision {
  const inspection = inspect(policy, call);
  const { needs } = inspection;
  const facts = { disk: needs.disk && disk && surveyDisk(needs.disk, disk), hosts: needs.hosts && hosts };
  return decide(inspection.judge(facts).findings);
}
