import * as v from "valibot";
import { VERDICTS } from "../../base/decision.ts";
import type { Json } from "../../base/json/value.ts";
import type { Operator } from "../../gate/operator.ts";
import { conform } from "../sidecar/input.ts";
import { code, count, digest, duration, name, reason } from "../sidecar/shapes.ts";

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

const [maybe, several] = [v.optional(name), v.optional(v.array(name))];
const date = v.optional(
  v.pipe(
    count,
    v.maxValue(8.64e15),
    v.transform((at) => new Date(at)),
  ),
);

/** The options of `gatelatch reconcile`. */
export const matching = {
  tool: maybe,
  run: maybe,
  key: maybe,
  amount: maybe,
  scale: v.optional(v.number()),
  match: several,
  time: maybe,
  within: v.optional(duration),
  where: several,
  since: date,
  until: date,
  decimal: v.optional(v.picklist(["point", "comma"])),
  dates: v.optional(v.picklist(["dmy", "mdy"])),
  encoding: maybe,
};

const [id, run, tool] = [name, name, name];
/** A server may list a tool by any name. */
const pinnedTool = v.string();
const grantLength = v.pipe(duration, v.minValue(1, "more than no time"), v.maxValue(86_400_000, "a day at most"));

/** All that a session may change. It cannot issue a credential, admit a call or prune records. */
export const ACTS: Record<string, (input: Json, operator: Operator) => Promise<unknown>> = {
  approve: taking({ id, fingerprint: name, duration: v.optional(grantLength) }, ({ id, ...approval }, operator) =>
    operator.approve(id, approval),
  ),
  always: taking({ id, digest }, ({ id, digest }, operator) => operator.always(id, digest)),
  "accept-pin": taking({ server: id, tool: pinnedTool, digest }, (acceptance, operator) =>
    operator.acceptPin(acceptance),
  ),
  "forget-pins": taking({ server: id, tool: v.optional(pinnedTool) }, ({ server, tool }, operator) =>
    operator.forgetPins(server, tool),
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
