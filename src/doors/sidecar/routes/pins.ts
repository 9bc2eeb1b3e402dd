import * as v from "valibot";
import { type Route, route } from "../route.ts";
import { about, digest, done, maybeText, name, nothing, time } from "../shapes.ts";

const owner = { id: v.string(), server: maybeText, run: v.string() };
const flag = (description: string) => v.optional(about(description, v.literal(true)));

const serverPins = v.object({
  ...owner,
  policy: maybeText,
  projects: v.optional(v.array(v.string())),
  pinnedAt: time,
  tools: v.array(v.object({ tool: v.string(), state: v.picklist(["pinned", "late", "changed"]), digest: v.string() })),
});

const pinChange = v.object({
  ...owner,
  tool: v.string(),
  state: v.picklist(["late", "changed"]),
  digest: about("Of `after`. To accept the change is to give this back.", v.string()),
  seenAt: time,
  before: v.optional(v.looseObject({})),
  after: v.looseObject({}),
  reverted: flag("The server has since gone back to the pinned definition."),
  cut: flag("`after` was too large to keep whole, and so cannot be accepted."),
});

export const pinRoutes = (): Route[] => [
  route({
    method: "GET",
    path: "/v1/pins",
    summary: "List each server's pinned tools.",
    roles: ["operator"],
    input: nothing,
    output: v.object({ servers: v.array(serverPins) }),
    handle: async ({ desk, caller }) => ({ servers: await desk.operator(caller).pins() }),
  }),
  route({
    method: "GET",
    path: "/v1/pins/changes",
    summary: "List the definitions that wait to be accepted. Their text is the server's own.",
    roles: ["operator"],
    input: v.strictObject({ server: v.optional(about("The id of one server's pins.", name)) }),
    output: v.object({ changes: v.array(pinChange) }),
    handle: async ({ desk, caller, input }) => ({ changes: await desk.operator(caller).pinChanges(input.server) }),
  }),
  route({
    method: "POST",
    path: "/v1/pins/{id}/accept",
    summary: "Pin exactly the waiting definition that has this digest.",
    roles: ["operator"],
    input: v.strictObject({ tool: v.string(), digest }),
    output: done,
    async handle({ desk, caller, subject, input }) {
      await desk.operator(caller).acceptPin({ server: subject, ...input });
      return { done: true };
    },
  }),
  route({
    method: "POST",
    path: "/v1/pins/{id}/forget",
    summary: "Forget one tool's pin, or all of a server's, which is then pinned afresh.",
    roles: ["operator"],
    input: v.strictObject({ tool: v.optional(v.string()) }),
    output: done,
    async handle({ desk, caller, subject, input }) {
      await desk.operator(caller).forgetPins(subject, input.tool);
      return { done: true };
    },
  }),
];
