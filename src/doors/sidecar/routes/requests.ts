import * as v from "valibot";
import { type Route, route } from "../route.ts";
import { about, count, done, duration, name, nothing, pendingRequest, reason } from "../shapes.ts";

const offer = v.object({
  possible: v.literal(true),
  request: v.string(),
  file: v.string(),
  additions: v.array(v.object({ kind: v.string(), section: v.string(), entry: v.string(), covers: v.string() })),
  lines: v.array(v.object({ change: v.picklist(["added", "removed"]), line: count, text: v.string() })),
  digest: about("Names this change to the files as they are now.", v.string()),
});

export const requestRoutes = (): Route[] => [
  route({
    method: "GET",
    path: "/v1/requests",
    summary: "List the calls that wait for a person.",
    roles: ["operator"],
    input: v.strictObject({ run: v.optional(name) }),
    output: v.object({ requests: v.array(pendingRequest) }),
    handle: async ({ desk, caller, input }) => ({ requests: await desk.operator(caller).pending(input.run) }),
  }),
  route({
    method: "POST",
    path: "/v1/requests/{id}/approve",
    summary: "Let that exact call run once, or calls like it for a while.",
    roles: ["operator"],
    input: v.strictObject({
      fingerprint: v.optional(about("Approves only if the request has this fingerprint.", name)),
      for: v.optional(duration),
    }),
    output: v.object({ tool: v.string(), expiresAt: v.string() }),
    handle: ({ desk, caller, subject, input }) =>
      desk.operator(caller).approve(subject, { fingerprint: input.fingerprint, duration: input.for }),
  }),
  route({
    method: "GET",
    path: "/v1/requests/{id}/always",
    summary: "Preview the narrowest change to the policy that would let a waiting call pass, or say why there is none.",
    roles: ["operator"],
    input: nothing,
    output: v.union([
      offer,
      v.object({ possible: v.literal(false), request: v.string(), reasons: v.array(v.string()) }),
    ]),
    handle: ({ desk, caller, subject }) => desk.operator(caller).previewAlways(subject),
  }),
  route({
    method: "POST",
    path: "/v1/requests/{id}/always",
    summary: "Make the change to the policy whose preview had this digest.",
    roles: ["operator"],
    input: v.strictObject({ digest: name }),
    output: offer,
    handle: ({ desk, caller, subject, input }) => desk.operator(caller).always(subject, input.digest),
  }),
  route({
    method: "POST",
    path: "/v1/requests/{id}/reject",
    summary: "Refuse a waiting call.",
    roles: ["operator"],
    input: v.strictObject({ reason }),
    output: done,
    async handle({ desk, caller, subject, input }) {
      await desk.operator(caller).reject(subject, input.reason);
      return { done: true };
    },
  }),
  route({
    method: "POST",
    path: "/v1/requests/{id}/revoke",
    summary: "Take back a grant, an unspent approval or a rejection.",
    roles: ["operator"],
    input: nothing,
    output: v.object({ was: v.picklist(["grant", "pending", "approved", "rejected"]) }),
    handle: async ({ desk, caller, subject }) => ({ was: await desk.operator(caller).revoke(subject) }),
  }),
];
