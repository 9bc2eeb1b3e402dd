import * as v from "valibot";
import { VERDICTS } from "../../../base/decision.ts";
import type { LogFilter } from "../../../gate/operator.ts";
import { recordPage } from "../../../gate/served/pages.ts";
import { sendJson, UNCACHED } from "../../http/reply.ts";
import { type Route, route } from "../route.ts";
import * as shape from "../shapes.ts";

const PAGE = 1000;
const MAX_PAGE = 10_000;

export const recordRoutes = (): Route[] => [
  route({
    method: "GET",
    path: "/v1/records",
    summary: "Read a page of records, oldest first.",
    roles: ["operator"],
    input: v.strictObject({
      run: v.optional(shape.name),
      tool: v.optional(shape.name),
      verdict: v.optional(v.picklist(VERDICTS)),
      code: v.optional(shape.code),
      kind: v.optional(shape.name),
      since: v.optional(shape.moment),
      after: v.optional(shape.digits()),
      limit: v.optional(shape.digits(MAX_PAGE)),
    }),
    output: v.object({
      records: v.array(v.object({ position: shape.count, record: shape.record })),
      after: shape.about("Give this as `after` for what follows.", shape.count),
      more: v.boolean(),
    }),
    async handle({ desk, input: { limit = PAGE, ...filter }, response }) {
      const { records, after, more } = await recordPage(desk, filter as LogFilter, limit);
      // Records go out as they are stored, so that their hashes can be checked.
      const rows = records.map(({ position, json }) => `{"position":${position},"record":${json}}`);
      const body = `{"records":[${rows.join(",")}],"after":${after},"more":${more}}`;
      sendJson(response, 200, body, UNCACHED);
      return undefined;
    },
  }),
  route({
    method: "POST",
    path: "/v1/verify",
    summary: "Check that no record was edited, removed or reordered.",
    roles: ["operator"],
    input: v.strictObject({ checkpoint: v.optional(shape.checkpoint) }),
    output: shape.verification,
    large: true,
    handle: ({ desk, caller, input }) => desk.operator(caller).verify(input.checkpoint),
  }),
  route({
    method: "GET",
    path: "/v1/time",
    summary: "Give the time by the ledger's clock.",
    roles: ["operator"],
    input: shape.nothing,
    output: v.object({ now: v.string() }),
    handle: async ({ desk, caller }) => ({ now: (await desk.operator(caller).now()).toISOString() }),
  }),
  route({
    method: "GET",
    path: "/v1/checkpoint",
    summary: "Give the head of every chain, to keep somewhere else.",
    roles: ["operator"],
    input: shape.nothing,
    output: shape.checkpoint,
    handle: ({ desk, caller }) => desk.operator(caller).checkpoint(),
  }),
  route({
    method: "GET",
    path: "/v1/runs/{name}/incident",
    summary: "Give one self-contained report on a run and its descendants.",
    roles: ["operator"],
    input: shape.nothing,
    output: v.looseObject({
      run: v.string(),
      runs: v.array(shape.runStatus),
      verification: shape.verification,
      records: v.array(shape.record),
    }),
    handle: ({ desk, caller, subject }) => desk.operator(caller).incident(subject),
  }),
  route({
    method: "POST",
    path: "/v1/prune",
    summary: "Delete old records. The rest stay verifiable.",
    roles: ["operator"],
    input: v.strictObject({ before: shape.moment }),
    output: v.object({ removed: shape.count }),
    handle: async ({ desk, caller, input }) => ({ removed: await desk.operator(caller).prune(input.before) }),
  }),
];
