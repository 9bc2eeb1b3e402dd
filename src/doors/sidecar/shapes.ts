import * as v from "valibot";
import { CODES, type Code, RETRIES, VERDICTS } from "../../base/decision.ts";
import { DURATION, DURATION_HINT, parseDuration } from "../../base/duration.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { ROLES } from "../../base/token.ts";
import { isRealDay } from "../real-day.ts";

// The shapes that several routes share. A message completes "`field` must be …".

export function about<Schema extends v.GenericSchema>(description: string, schema: Schema) {
  return v.pipe(schema, v.description(description));
}

export const nothing = v.strictObject({});
export const done = v.object({ done: v.literal(true) });
export const name = v.pipe(v.string(), v.minLength(1), v.maxLength(1024));
export const count = v.pipe(v.number(), v.integer(), v.minValue(0));
export const time = v.pipe(v.string(), v.isoTimestamp());
export const maybeText = v.optional(v.string());

const A_DURATION = `milliseconds, or ${DURATION_HINT}`;
export const duration = v.pipe(
  v.union([count, v.pipe(v.string(), v.regex(DURATION, A_DURATION))], A_DURATION),
  v.description("Milliseconds, or text such as `45s`."),
  v.transform((given) => (typeof given === "number" ? given : (parseDuration(given) ?? 0))),
);

const A_TIME = "a time such as 2027-01-31T09:00:00Z";
export const moment = v.pipe(
  v.string(),
  v.isoTimestamp(A_TIME),
  v.check(isRealDay, "on a day that its month has"),
  v.transform((text) => new Date(text)),
  v.date(A_TIME),
);

/** A whole number in a query. */
export function digits(most = Number.MAX_SAFE_INTEGER) {
  return v.pipe(v.string(), v.regex(/^\d+$/, "a whole number"), v.transform(Number), v.maxValue(most));
}

export const reason = v.optional(about("Why. It is recorded, and the agent is told.", v.string()));
export const code = v.picklist(Object.keys(CODES) as Code[]);

export const target = {
  run: v.optional(about("A descendant of the credential's run. The default is that run itself.", name)),
  runId: v.optional(about("The same by id, which stays with one run across `restart`.", name)),
};

export const upstream = v.optional(
  about(
    "For a proxy: what identifies its server, and whether that has a name. An approval is for one server.",
    v.strictObject({ identity: name, named: v.boolean() }),
  ),
);

export const joined = v.object({ run: v.string(), runId: v.string() });

const violations = v.array(v.object({ code, field: v.string(), message: v.string(), rule: v.string() }));

export const server = v.optional(about("The `SERVER` that `SERVER/NAME` entries match.", name));
export const conversation = v.pipe(v.string(), v.minLength(1), v.maxLength(200));
export const connection = v.pipe(v.string(), v.regex(/^[\w-]{8,64}$/, "8 to 64 letters, digits, `_` or `-`"));
export const digest = v.pipe(v.string(), v.regex(/^[\da-f]{64}$/, "a digest that the gate gave"));
/** Valibot's own objects and records are copies, which leave out keys such as `constructor`. */
export const jsonObject = v.pipe(
  v.unknown(),
  v.metadata({ type: "object" }),
  v.check((value) => isJsonObject(value as Json), "an object"),
) as v.GenericSchema<JsonObject>;

export const handling = v.object({
  mask: about("Whether secrets in the result are to be masked.", v.boolean()),
  unmasked: about("The result's fields, by name, that are left as they are.", v.array(v.string())),
  observe: v.optional(
    about("The tool whose result is to be sent as `context`.", v.object({ tool: v.string(), args: v.looseObject({}) })),
  ),
});

export const decision = v.object({
  verdict: v.picklist(VERDICTS),
  retry: v.optional(v.picklist(RETRIES)),
  violations,
  request: v.optional(about("The request that an `ask` waits on.", v.string())),
  seq: v.optional(about("The decision's place in its run's records. An outcome names it.", count)),
  wait: v.optional(about("On an `ask`: the longest that the policy lets a caller wait, in milliseconds.", count)),
  handling: v.optional(about("On an `allow`. Absent means that all of the result is to be masked.", handling)),
  awaited: v.optional(about("Some `after` waits for this call: report its outcome before the next.", v.literal(true))),
});

const state = v.picklist(["live", "paused", "killed", "lease_expired", "deadline_exceeded"]);
const permission = { id: v.string(), tool: v.string(), server: maybeText, by: maybeText, expiresAt: time };

export const runStatus = v.object({
  run: v.string(),
  id: v.string(),
  parent: maybeText,
  state,
  why: maybeText,
  policy: maybeText,
  projects: v.optional(v.array(v.string())),
  olderConversations: v.optional(count),
  startedAt: time,
  supervised: v.optional(v.boolean()),
  leaseEndsAt: v.optional(time),
  deadline: v.optional(time),
  clipped: v.array(v.string()),
  pending: count,
  approvals: v.array(v.object(permission)),
  grants: v.array(v.object({ ...permission, scopes: v.array(v.string()) })),
  budgets: v.array(v.object({ name: v.string(), limit: v.string(), per: v.string(), left: v.string() })),
});

export const pulse = v.object({
  run: v.string(),
  state,
  why: maybeText,
  supervised: about("Whether only heartbeats renew the run.", v.boolean()),
  lease: v.optional(about("Milliseconds for which one heartbeat keeps the run alive.", count)),
  deadline: v.optional(time),
});

const earlierCall = v.object({
  label: v.picklist(["private", "untrusted"]),
  run: v.string(),
  seq: count,
  at: time,
  tool: v.string(),
  server: maybeText,
  field: v.string(),
  gist: v.string(),
});

export const pendingRequest = v.object({
  id: v.string(),
  run: v.string(),
  tool: v.string(),
  server: maybeText,
  args: about("Whole, with secrets masked.", v.looseObject({})),
  cwd: maybeText,
  context: v.optional(v.unknown()),
  violations,
  earlier: v.optional(about("The calls that brought private and untrusted material in.", v.array(earlierCall))),
  fingerprint: v.string(),
  grantable: about("Whether it may be approved for a while.", v.boolean()),
  scopes: v.optional(about("What that would cover.", v.array(v.string()))),
  charges: v.optional(
    v.array(v.object({ budget: v.string(), amount: v.string(), limit: v.string(), per: v.string(), left: v.string() })),
  ),
  paths: v.optional(
    v.array(v.object({ given: v.string(), real: v.array(v.string()), write: v.boolean(), exists: v.boolean() })),
  ),
  hosts: v.optional(v.array(v.object({ name: v.string(), addresses: v.array(v.string()) }))),
  callersDisk: v.optional(about("Set if `paths` were resolved on the caller's side.", v.boolean())),
  createdAt: time,
  expiresAt: time,
});

export const credential = v.object({
  id: v.string(),
  role: v.picklist(ROLES),
  label: maybeText,
  run: maybeText,
  parent: maybeText,
  state: v.picklist(["live", "revoked", "expired", "run_ended"]),
  issuedBy: v.string(),
  issuedAt: time,
  expiresAt: time,
});

export const record = v.looseObject({
  at: v.string(),
  run: maybeText,
  chain: v.string(),
  seq: count,
  kind: v.string(),
  hash: v.string(),
});

const heads = v.record(v.string(), v.object({ seq: count, hash: v.string() }));

export const checkpoint = v.object({
  gatelatchCheckpoint: v.literal(1),
  ledger: v.string(),
  at: v.string(),
  heads,
  anchors: v.optional(heads),
});

export const verification = v.object({
  ok: v.boolean(),
  records: count,
  chains: count,
  pruned: count,
  faults: v.array(v.object({ run: maybeText, seq: v.optional(count), message: v.string() })),
});
