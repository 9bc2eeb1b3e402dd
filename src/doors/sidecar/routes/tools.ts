import * as v from "valibot";
import { type Route, route } from "../route.ts";
import { about, handling, jsonObject, name, server, target, upstream } from "../shapes.ts";

const MAX_TOOLS = 10_000;

const sighting = v.object({
  state: v.picklist(["pinned", "late", "changed"]),
  digest: about("Of the definition as it was told. It may be sent to /v1/admit as `listed`.", v.string()),
  shown: v.optional(about("If present, give the model this in place of the definition.", v.looseObject({}))),
});

const definition = v.pipe(
  jsonObject,
  v.check(({ name }) => typeof name === "string", "a tool as MCP lists it, with `name` and `inputSchema`"),
  v.check(
    (tool) => "inputSchema" in tool || !("parameters" in tool || "input_schema" in tool),
    "a tool as MCP lists it, with its schema under `inputSchema`",
  ),
);

/** What a door needs to know of tools, before and after their calls. */
export const toolRoutes = (): Route[] => [
  route({
    method: "POST",
    path: "/v1/tools",
    summary: "Tell what a server lists. Tools are pinned at first sight, and only the operator can change a pin.",
    roles: ["workload"],
    input: v.strictObject({
      ...target,
      upstream,
      server,
      tools: about("As MCP's `tools/list` gives them.", v.pipe(v.array(definition), v.maxLength(MAX_TOOLS))),
      complete: v.optional(about("`false` for each page of a list but its last.", v.boolean())),
    }),
    output: v.object({ tools: v.array(sighting) }),
    large: true,
    async handle({ desk, caller, input }) {
      const gate = await desk.gate(caller, input);
      return { tools: await gate.sight(input.server, input.tools, input.complete ?? true) };
    },
  }),
  route({
    method: "POST",
    path: "/v1/offers",
    summary: "Say for each tool whether any call of it could be allowed.",
    roles: ["workload"],
    input: v.strictObject({ ...target, upstream, server: v.optional(name), tools: v.array(v.string()) }),
    output: v.object({ offers: v.array(v.boolean()) }),
    async handle({ desk, caller, input }) {
      const gate = await desk.gate(caller, input);
      return { offers: await gate.offers(input.server, input.tools) };
    },
  }),
  route({
    method: "POST",
    path: "/v1/handling",
    summary: "Say what the policy wants done around a tool's calls.",
    roles: ["workload"],
    input: v.strictObject({ ...target, upstream, server, tool: v.string() }),
    output: v.object({ ...handling.entries, pins: v.boolean() }),
    handle: async ({ desk, caller, input }) => (await desk.gate(caller, input)).handling(input.server, input.tool),
  }),
  route({
    method: "POST",
    path: "/v1/mask",
    summary: "Mask the secrets in a tool's result, as the policy says. Nothing of it is kept.",
    roles: ["workload"],
    input: v.strictObject({
      ...target,
      server,
      tool: v.optional(about("The tool that gave it, whose `unmasked` fields are left alone.", name)),
      result: about("Any JSON value.", v.unknown()),
    }),
    output: v.object({ result: v.unknown(), masked: about("Whether anything was.", v.boolean()) }),
    large: true,
    async handle({ desk, caller, input: { result: given, tool, ...input } }) {
      const { maskResult } = await import("../../../gate/results.ts");
      const { mask, unmasked } = await (await desk.gate(caller, input)).handling(input.server, tool ?? "");
      const result = mask ? maskResult(given, tool === undefined ? [] : unmasked) : given;
      return { result, masked: result !== given };
    },
  }),
];
