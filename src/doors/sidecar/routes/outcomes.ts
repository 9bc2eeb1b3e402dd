import * as v from "valibot";
import { OUTCOMES } from "../../../base/outcome.ts";
import { admittedCall, matching, reconciliation } from "../effect-shapes.ts";
import { type Route, route } from "../route.ts";
import { about, count, digits, done, jsonObject, moment, name, target } from "../shapes.ts";

const MAX_REPORTS = 1000;
const MAX_LISTED = 10_000;

const tally = { total: count, spending: about("Of those, how many spent an approval or a budget.", count) };

export const outcomeRoutes = (): Route[] => [
  route({
    method: "POST",
    path: "/v1/outcomes",
    summary: "Record what became of allowed calls.",
    roles: ["workload"],
    input: v.strictObject({
      ...target,
      outcomes: v.pipe(
        v.array(v.strictObject({ seq: count, outcome: v.picklist(OUTCOMES), continuation: v.optional(name) })),
        v.maxLength(MAX_REPORTS),
      ),
    }),
    output: v.object({ taken: about("How many had not been reported before.", count) }),
    async handle({ desk, caller, input }) {
      const gate = await desk.gate(caller, input);
      return { taken: await desk.receipts.report(gate.id, input.outcomes) };
    },
  }),
  route({
    method: "POST",
    path: "/v1/conclusions",
    summary: "For a hook: say what became of a call that was admitted as `unreported`, if some `after` waits for it.",
    roles: ["workload"],
    input: v.strictObject({ ...target, call: name, outcome: v.picklist(OUTCOMES) }),
    output: done,
    async handle({ desk, caller, input }) {
      await (await desk.gate(caller, input)).conclude(input.call, input.outcome);
      return { done: true };
    },
  }),
  route({
    method: "GET",
    path: "/v1/outcomes/unknown",
    summary: "List the admissions of which nothing says whether they took effect.",
    roles: ["operator"],
    input: v.strictObject({
      run: v.optional(name),
      tool: v.optional(name),
      since: v.optional(moment),
      until: v.optional(moment),
      limit: v.optional(digits(MAX_LISTED)),
    }),
    output: v.object({
      calls: v.array(v.object({ ...admittedCall, args: v.unknown() })),
      ...tally,
      unreported: about("Admissions through doors that never report.", v.object(tally)),
    }),
    async handle({ desk, caller, input }) {
      const { unknownOutcomes } = await import("../../../gate/effects/unknown.ts");
      await desk.keeper.outcomes.flush();
      return unknownOutcomes(desk.operator(caller), input);
    },
  }),
  route({
    method: "POST",
    path: "/v1/reconcile",
    summary: "Compare what an outside system says it did with what was admitted. It changes nothing.",
    roles: ["operator"],
    input: v.strictObject({ effects: v.array(jsonObject), ...matching }),
    output: reconciliation,
    large: true,
    async handle({ desk, caller, input: { effects, ...how } }) {
      const { reconcile } = await import("../../../gate/effects/reconcile.ts");
      await desk.keeper.outcomes.flush();
      return reconcile(desk.operator(caller), effects, how);
    },
  }),
];
