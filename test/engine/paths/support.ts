import { expect } from "vitest";
import { inspect } from "../../../src/engine/inspect.ts";
import { KeptLandmarks } from "../../../src/engine/paths/kept-landmarks.ts";
import { memoryDisk } from "../../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../../src/engine/paths/survey.ts";
import { policyOf } from "../../support/policy.ts";

export const TOOLS = { "*": "allow", read: { action: "allow", readonly: true } };

const overTheWire = (value) => JSON.parse(JSON.stringify(value));

/** Judges calls under a policy in `folder`. Needs and facts pass through JSON, as they do between machines. */
export async function judgeWith(gather, policy, folder) {
  const compiled = await policyOf({ tools: TOOLS, ...policy }, folder);
  const findings = (tool, args, call = { cwd: folder }) => {
    const inspection = inspect(compiled, { tool, args, ...call });
    const { disk } = inspection.needs;
    return inspection.judge({ disk: disk && overTheWire(gather(overTheWire(disk))) }).findings;
  };
  /** The distinct codes, sorted and joined; `allow` if there are none. */
  const codes = (...call) => [...new Set(findings(...call).map(({ code }) => code))].sort().join(" ") || "allow";
  return { findings, codes, policy: compiled };
}

export function onTable(table, policy, folder = "/ws") {
  const disk = memoryDisk(table);
  const own = [{ kind: "state", path: "~/state" }];
  const gather = (needs) => {
    const facts = surveyDisk(needs, disk, own);
    // Every case also shows that keeping the landmarks changes nothing.
    if (disk.platform !== "win32")
      expect(surveyDisk(needs, disk, own, new KeptLandmarks(needs, disk, own))).toEqual(facts);
    return facts;
  };
  return judgeWith(gather, policy, folder);
}

export const OUTSIDE = "path_outside_workspace";
export const DENIED = "path_denied";
export const PROTECTED = "gate_protected";
export const RELATIVE = "path_relative";
