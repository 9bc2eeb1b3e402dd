import * as v from "valibot";
import type { Operator } from "../../../gate/operator.ts";
import { runPage } from "../../../gate/served/pages.ts";
import { type Route, route } from "../route.ts";
import * as shape from "../shapes.ts";

const PAGE = 1000;

const withReason = v.strictObject({ reason: shape.reason });
const tool = shape.about("`NAME` or `SERVER/NAME`.", shape.name);

async function statusOf(operator: Operator, run: string): Promise<object> {
  return (await operator.status(run))[0] as object;
}

/** An operator's act on one run, answered with how the run then stands. */
function act<Input extends v.GenericSchema>(
  verb: string,
  summary: string,
  input: Input,
  perform: (operator: Operator, run: string, input: v.InferOutput<Input>) => Promise<unknown>,
): Route {
  return route({
    method: "POST",
    path: `/v1/runs/{name}/${verb}`,
    summary,
    roles: ["operator"],
    input,
    output: shape.runStatus,
    async handle({ desk, caller, subject, input }) {
      const operator = desk.operator(caller);
      await perform(operator, subject, input);
      return statusOf(operator, subject);
    },
  });
}

export const runRoutes = (): Route[] => [
  route({
    method: "POST",
    path: "/v1/join",
    summary: "Find the caller's run, and start it if this is its credential's first use.",
    roles: ["workload", "supervisor"],
    input: v.strictObject({ ...shape.target, upstream: shape.upstream }),
    output: shape.joined,
    handle: ({ desk, caller, input }) => desk.join(caller, input),
  }),
  route({
    method: "POST",
    path: "/v1/runs/{name}/children",
    summary: "Join or start a child run, which shares this run's limits and fate.",
    roles: ["workload"],
    input: v.strictObject({
      name: shape.about("The child's name. `PARENT/` is put before a new child's, unless it starts so.", shape.name),
      runId: shape.target.runId,
    }),
    output: shape.joined,
    handle: ({ desk, caller, subject, input }) => desk.child(caller, { run: subject, runId: input.runId }, input.name),
  }),
  route({
    method: "POST",
    path: "/v1/runs/{name}/heartbeat",
    summary: "Renew the run's lease, and say how the run stands.",
    roles: ["supervisor"],
    input: shape.nothing,
    output: shape.pulse,
    handle: ({ desk, caller, subject }) => desk.heartbeat(caller, subject),
  }),
  route({
    method: "GET",
    path: "/v1/runs",
    summary: "List runs, oldest first.",
    roles: ["operator"],
    input: v.strictObject({ offset: v.optional(shape.digits()), limit: v.optional(shape.digits(PAGE)) }),
    output: v.object({ runs: v.array(shape.runStatus), total: shape.count, allPaused: v.boolean() }),
    handle: ({ desk, input: { offset = 0, limit = PAGE } }) => runPage(desk, offset, limit),
  }),
  route({
    method: "POST",
    path: "/v1/runs",
    summary: "Start a run if it has not started. With `lease`, only heartbeats keep it alive from now on.",
    roles: ["operator"],
    input: v.strictObject({ name: shape.name, parent: v.optional(shape.name), lease: v.optional(shape.duration) }),
    output: shape.runStatus,
    async handle({ desk, caller, input }) {
      await desk.start(caller, input);
      return statusOf(desk.operator(caller), input.name);
    },
  }),
  route({
    method: "GET",
    path: "/v1/runs/{name}",
    summary: "Show one run, with its grants and budgets.",
    roles: ["operator"],
    input: shape.nothing,
    output: shape.runStatus,
    handle: ({ desk, caller, subject }) => statusOf(desk.operator(caller), subject),
  }),
  act("pause", "Refuse the run's calls until it is resumed.", withReason, (operator, run, { reason }) =>
    operator.pause(run, reason),
  ),
  act("resume", "Undo a pause or a halt.", shape.nothing, (operator, run) => operator.resume(run)),
  act(
    "clip",
    "Take one tool away from the run and its descendants.",
    v.strictObject({ tool, reason: shape.reason }),
    (operator, run, { tool, reason }) => operator.clip(run, tool, reason),
  ),
  act("unclip", "Give a clipped tool back.", v.strictObject({ tool }), (operator, run, { tool }) =>
    operator.unclip(run, tool),
  ),
  act("kill", "End the run and its descendants for good.", withReason, (operator, run, { reason }) =>
    operator.kill(run, reason),
  ),
  act("restart", "Give a dead run's name to a new run, with none of its credentials.", shape.nothing, (operator, run) =>
    operator.restart(run),
  ),
  route({
    method: "POST",
    path: "/v1/pause",
    summary: "Pause everything, new runs too.",
    roles: ["operator"],
    input: withReason,
    output: shape.done,
    async handle({ desk, caller, input }) {
      await desk.operator(caller).pauseAll(input.reason);
      return { done: true };
    },
  }),
  route({
    method: "POST",
    path: "/v1/resume",
    summary: "Lift the pause on everything.",
    roles: ["operator"],
    input: shape.nothing,
    output: shape.done,
    async handle({ desk, caller }) {
      await desk.operator(caller).resumeAll();
      return { done: true };
    },
  }),
];
