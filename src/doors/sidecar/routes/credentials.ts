import * as v from "valibot";
import { ROLES } from "../../../base/token.ts";
import { type Route, route } from "../route.ts";
import { about, credential, done, duration, name, nothing, reason } from "../shapes.ts";

export const credentialRoutes = (): Route[] => [
  route({
    method: "GET",
    path: "/v1/whoami",
    summary: "Say which credential this token proves.",
    roles: ROLES,
    input: nothing,
    output: v.object({ ...v.pick(credential, ["id", "role", "label", "run"]).entries, runId: v.optional(v.string()) }),
    handle: async ({ caller }) => caller,
  }),
  route({
    method: "GET",
    path: "/v1/credentials",
    summary: "List credentials.",
    roles: ["operator"],
    input: nothing,
    output: v.object({ credentials: v.array(credential) }),
    handle: async ({ desk, caller }) => ({ credentials: await desk.operator(caller).credentials() }),
  }),
  route({
    method: "POST",
    path: "/v1/credentials",
    summary: "Issue a credential. Its token is shown this once.",
    roles: ["operator"],
    input: v.strictObject({
      role: v.picklist(ROLES),
      run: v.optional(about("The run of a workload or a supervisor. It need not have started.", name)),
      label: v.optional(about("Who or what holds it.", name)),
      expires: v.optional(duration),
    }),
    output: v.object({ ...credential.entries, token: v.string() }),
    handle: ({ desk, caller, input: { expires, ...order } }) =>
      desk.operator(caller).issueCredential({ ...order, lifetime: expires }),
  }),
  route({
    method: "POST",
    path: "/v1/credentials/{id}/revoke",
    summary: "End a credential. Its next admission fails, and its held calls and streams end.",
    roles: ["operator"],
    input: v.strictObject({ reason }),
    output: done,
    async handle({ desk, caller, subject, input }) {
      await desk.operator(caller).revokeCredential(subject, input.reason);
      return { done: true };
    },
  }),
];
