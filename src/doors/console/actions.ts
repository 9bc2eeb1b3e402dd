import * as v from "valibot";
import { VERDICTS } from "../../base/decision.ts";
import type { Json } from "../../base/json/value.ts";
import type { Operator } from "../../gate/operator.ts";
import { conform } from "../sidecar/input.ts";
import { code, count, duration, name, reason } from "../sidecar/shapes.ts";

/** Checks the input before it reaches `perform`. */
export function taking<Entries extends v.ObjectEntries, Context, Result>(
  entries: Entries,
  perform: (input: v.InferOutput<v.StrictObjectSchema<Entries, undefined>>, context: Context) => Result,
): (input: Json, context: Context) => Result {
  const schema = v.strictObject(entries);
  return (input, context) => perform(conform(schema, input), context);
}

export const recordFilter = v.strictObject({
  text: v.optional(name),
  run: v.optional(name),
  show: v.optional(v.picklist([...VERDICTS, "act"])),
  rule: v.optional(v.string()),
  code: v.optional(code),
  since: v.optional(count),
  until: v.optional(count),
});

const [id, run, tool] = [name, name, name];
const grantLength = v.pipe(duration, v.minValue(1, "more than no time"), v.maxValue(86_400_000, "a day at most"));

/** All that a session may change. It cannot issue a credential, admit a call or prune records. */
export const ACTS: Record<string, (input: Json, operator: Operator) => Promise<unknown>> = {
  approve: taking({ id, fingerprint: name, duration: v.optional(grantLength) }, ({ id, ...approval }, operator) =>
    operator.approve(id, approval),
  ),
  reject: taking({ id, reason }, ({ id, reason }, operator) => operator.reject(id, reason)),
  revoke: taking({ id }, ({ id }, operator) => operator.revoke(id)),
  pause: taking({ run }, ({ run }, operator) => operator.pause(run)),
  resume: taking({ run }, ({ run }, operator) => operator.resume(run)),
  clip: taking({ run, tool, reason }, ({ run, tool, reason }, operator) => operator.clip(run, tool, reason)),
  unclip: taking({ run, tool }, ({ run, tool }, operator) => operator.unclip(run, tool)),
  kill: taking({ run, reason }, ({ run, reason }, operator) => operator.kill(run, reason)),
  restart: taking({ run }, ({ run }, operator) => operator.restart(run)),
  "pause-all": taking({}, (_, operator) => operator.pauseAll()),
  "resume-all": taking({}, (_, operator) => operator.resumeAll()),
};
