import * as v from "valibot";
import { type Route, route } from "../route.ts";
import { about, connection, conversation, count, done, name, target } from "../shapes.ts";

const MAX_ADDRESSEES = 256;

const word = v.pipe(v.string(), v.maxLength(128));
const pid = v.pipe(count, v.minValue(1), v.maxValue(2 ** 31 - 1));

const where = about(
  "The caller's process. One on the sidecar's own machine is known to be there for as long as it runs.",
  v.strictObject({ machine: word, pid, birth: word, owner: v.optional(count), project: v.optional(word) }),
);

const handover = about(
  "For a hook: tells the proxies with these connections which conversation the call is from.",
  v.strictObject({ conversation, to: v.pipe(v.array(connection), v.maxLength(MAX_ADDRESSEES)), args: word }),
);

/** How proxies, libraries and hooks tell which conversation a call belongs to. */
export const connectionRoutes = (): Route[] => [
  route({
    method: "POST",
    path: "/v1/connections",
    summary: "Open a connection, or say that it is still there. Those that are open together share a conversation.",
    roles: ["workload"],
    input: v.strictObject({ ...target, connection: about("A random id.", connection), where }),
    output: done,
    async handle({ desk, caller, input }) {
      await (await desk.gate(caller, input)).sit(input.connection, input.where);
      return { done: true };
    },
  }),
  route({
    method: "POST",
    path: "/v1/connections/{id}/close",
    summary: "Close a connection. Its conversation ends with the last of them.",
    roles: ["workload"],
    input: v.strictObject(target),
    output: done,
    async handle({ desk, caller, subject, input }) {
      await (await desk.gate(caller, input)).leave(subject);
      return { done: true };
    },
  }),
  route({
    method: "POST",
    path: "/v1/standing",
    summary: "Say whether the run's own state lets a tool through. It is no permission: a proxy must judge the call.",
    roles: ["workload"],
    input: v.strictObject({ ...target, server: v.optional(name), tool: v.string(), handover: v.optional(handover) }),
    output: v.object({ free: v.boolean() }),
    async handle({ desk, caller, input }) {
      const gate = await desk.gate(caller, input);
      const told = input.handover && { ...input.handover, to: await desk.connectionsWithin(gate, input.handover.to) };
      return { free: await gate.isFree(input.server, input.tool, told) };
    },
  }),
];
