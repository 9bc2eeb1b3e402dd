import type { ServerResponse } from "node:http";
import * as v from "valibot";
import type { Call } from "../../../base/call.ts";
import type { JsonObject } from "../../../base/json/value.ts";
import { CallError, toCall } from "../../../base/to-call.ts";
import type { Arrival } from "../../../gate/run-gate.ts";
import { admitFor, checkFor, type DiskWanted, type Visit } from "../../../gate/served/admit.ts";
import type { Target } from "../../../gate/served/desk.ts";
import { Recent } from "../../../gate/served/recent.ts";
import { HttpError, sendJson } from "../../http/reply.ts";
import { diskFacts } from "../disk-shapes.ts";
import { type Exchange, type Route, route } from "../route.ts";
import { about, connection, conversation, decision, digest, duration, name, target, upstream } from "../shapes.ts";

const MAX_BURSTS = 4096;
/** Calls that reach the sidecar further apart than this were not sent together, whatever they say. */
const LONGEST_BURST = 10_000;

/** Their types are for `toCall` to check, as at every other door. */
const documented = (description: string, type?: string) =>
  v.optional(v.pipe(v.unknown(), v.metadata(type ? { description, type } : { description })));

const callFields = {
  tool: documented("The tool's name.", "string"),
  args: documented("Its arguments.", "object"),
  server: documented("The `SERVER` that `SERVER/NAME` entries match.", "string"),
  cwd: documented("The absolute folder in which the tool resolves relative paths.", "string"),
  roots: documented("Other absolute folders in which it might. A relative path must pass from each.", "array"),
  context: documented("Data from your own code, never from the model. An approval covers it."),
  name: documented("In place of `tool`.", "string"),
  arguments: documented("In place of `args`.", "object"),
  jsonrpc: documented("A whole MCP request may stand in place of `tool` and `args`.", "string"),
  id: documented("Of a whole MCP request."),
  method: documented("Of a whole MCP request: `tools/call`, `resources/read` or `prompts/get`.", "string"),
  params: documented("Of a whole MCP request.", "object"),
};

const disk = v.optional(
  about(
    "Judges paths by the caller's disk and not the sidecar's. Send `{}`, then the facts that a 428 asks for.",
    v.record(v.string(), diskFacts),
  ),
);

const admitBody = v.strictObject({
  ...callFields,
  ...target,
  upstream,
  disk,
  wait: v.optional(about("How long to wait for a person, if less than the policy says. 0 answers at once.", duration)),
  continuation: v.optional(about("What was reported with the `input_required` that this call answers.", name)),
  echo: v.optional(
    about(
      "For a hook: `witness` names it, and `call` is the host's unique id. Hooks that see one call ask and pay once.",
      v.strictObject({ witness: name, call: v.optional(name) }),
    ),
  ),
  burst: v.optional(about("The same for calls that were sent together, which count once towards a halt.", name)),
  listed: v.optional(
    about(
      "The tool's digest from /v1/tools; `null` if its server no longer lists it; `false` from a door that sees no lists. The default is the tool as it was last told.",
      v.union([digest, v.null(), v.literal(false)], "a digest that the gate gave, `null` or `false`"),
    ),
  ),
  observation: v.optional(
    about(
      "For a caller that reads `context` again before it acts: whether it has `changed` since, or the `problem` that stopped the reading.",
      v.strictObject({ changed: v.optional(v.literal(true)), problem: v.optional(v.string()) }),
    ),
  ),
  conversation: v.optional(
    about(
      "Labels and milestones are kept for each. Never let the model set it. The default is the run's own.",
      conversation,
    ),
  ),
  connection: v.optional(about("One that was opened with /v1/connections.", connection)),
  unreported: v.optional(about("For a hook: the name by which /v1/conclusions will report this call.", name)),
});

export function callRoutes(): Route[] {
  const bursts = new Recent<number>(MAX_BURSTS);
  const arrivalOf = (burst: string, turn: Arrival): Arrival => {
    const at = bursts.get(burst) ?? 0;
    return { at: turn.at - at < LONGEST_BURST ? at : bursts.set(burst, turn.at) };
  };
  return [
    route({
      method: "POST",
      path: "/v1/admit",
      summary: "Decide and record a call. Start it only on `allow`.",
      roles: ["workload"],
      input: admitBody,
      output: decision,
      large: true,
      decides: true,
      checksCredential: true,
      onUnreadable: (exchange, problem) => recordRefusal(exchange, {}, "(unreadable)", problem),
      async handle(exchange) {
        const { desk, caller, input, request, response } = exchange;
        const call = callIn(input);
        if (call instanceof HttpError) {
          await recordRefusal(exchange, input, "(unreadable)", call.message);
          throw call;
        }
        const turn = await exchange.turn();
        const visit: Visit = {
          arrival: input.burst === undefined ? turn : arrivalOf(`${caller.id} ${input.burst}`, turn),
          disk: input.disk,
          wait: input.wait,
          continuation: input.continuation,
          echo: input.echo,
          listed: input.listed,
          observation: input.observation,
          conversation: input.conversation,
          connection: input.connection,
          unreported: input.unreported,
          onHold: exchange.ended,
          isPresent: () => request.socket.writable,
        };
        const answer = await exchange.traced(call, () => admitFor(desk, caller, input, call, visit));
        return "needs" in answer ? askForDisk(response, answer) : answer;
      },
    }),
    route({
      method: "POST",
      path: "/v1/check",
      summary: "Say what the policy makes of a call. It is no permission, and nothing is recorded or spent.",
      roles: ["workload", "operator"],
      input: v.strictObject({ ...callFields, ...target, disk }),
      output: decision,
      large: true,
      decides: true,
      async handle({ desk, caller, input, response }) {
        const call = callIn(input);
        if (call instanceof HttpError) throw call;
        const answer = await checkFor(desk, caller, input, call, input.disk);
        return "needs" in answer ? askForDisk(response, answer) : answer;
      },
    }),
    route({
      method: "POST",
      path: "/v1/requests/{id}/wait",
      summary: "Wait until a call that asked is worth sending again, or for as long as the policy allows.",
      roles: ["workload"],
      input: v.strictObject({ ...target, upstream, wait: v.optional(duration) }),
      output: v.object({
        changed: v.boolean(),
        leaving: v.optional(about("This sidecar is stopping. Send the call again, to another.", v.literal(true))),
      }),
      async handle({ desk, caller, subject, input, ended, isLeaving }) {
        const gate = await desk.gate(caller, input);
        const changed = await gate.awaitChange(subject, input.wait, ended());
        return { changed, leaving: (!changed && isLeaving()) || undefined };
      },
    }),
    route({
      method: "POST",
      path: "/v1/refusals",
      summary: "Record something that the caller could not read as a call, and so refused.",
      roles: ["workload"],
      input: v.strictObject({ ...target, tool: v.string(), problem: v.string() }),
      output: decision,
      handle: (exchange) => recordRefusal(exchange, exchange.input, exchange.input.tool, exchange.input.problem),
    }),
  ];
}

function callIn(input: object): Call | HttpError {
  const parts: JsonObject = {};
  for (const key in input) if (key in callFields) parts[key] = (input as JsonObject)[key] ?? null;
  try {
    return toCall(parts);
  } catch (error) {
    if (error instanceof CallError) return new HttpError(400, `This is not a call: ${error.message}.`);
    throw error;
  }
}

async function recordRefusal({ desk, caller }: Exchange<unknown>, run: Target, tool: string, problem: string) {
  return (await desk.gate(caller, run)).refuse(tool, problem);
}

function askForDisk(response: ServerResponse, wanted: DiskWanted): undefined {
  sendJson(response, 428, JSON.stringify(wanted));
}
