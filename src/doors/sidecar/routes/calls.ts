import type { ServerResponse } from "node:http";
import * as v from "valibot";
import type { Call } from "../../../base/call.ts";
import type { JsonObject } from "../../../base/json/value.ts";
import { CallError, toCall } from "../../../base/to-call.ts";
import type { Arrival } from "../../../gate/run-gate.ts";
import { admitFor, checkFor, type DiskWanted } from "../../../gate/served/admit.ts";
import type { Target } from "../../../gate/served/desk.ts";
import { OUTCOMES } from "../../../gate/served/receipts.ts";
import { Recent } from "../../../gate/served/recent.ts";
import { HttpError, sendJson } from "../../http/reply.ts";
import { diskFacts } from "../disk-shapes.ts";
import { type Exchange, type Route, route } from "../route.ts";
import { about, count, decision, duration, name, target, upstream } from "../shapes.ts";

const MAX_REPORTS = 1000;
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
        const answer = await admitFor(desk, caller, input, call, {
          arrival: input.burst === undefined ? turn : arrivalOf(`${caller.id} ${input.burst}`, turn),
          disk: input.disk,
          wait: input.wait,
          continuation: input.continuation,
          echo: input.echo,
          onHold: exchange.ended,
          isPresent: () => request.socket.writable,
        });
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
      output: v.object({ changed: v.boolean() }),
      async handle({ desk, caller, subject, input, ended }) {
        const gate = await desk.gate(caller, input);
        return { changed: await gate.awaitChange(subject, input.wait, ended()) };
      },
    }),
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
      path: "/v1/refusals",
      summary: "Record something that the caller could not read as a call, and so refused.",
      roles: ["workload"],
      input: v.strictObject({ ...target, tool: v.string(), problem: v.string() }),
      output: decision,
      handle: (exchange) => recordRefusal(exchange, exchange.input, exchange.input.tool, exchange.input.problem),
    }),
    route({
      method: "POST",
      path: "/v1/standing",
      summary: "Say whether the run's own state lets a tool through. It is no permission: a proxy must judge the call.",
      roles: ["workload"],
      input: v.strictObject({ ...target, server: v.optional(name), tool: v.string() }),
      output: v.object({ free: v.boolean() }),
      async handle({ desk, caller, input }) {
        const gate = await desk.gate(caller, input);
        return { free: await gate.isFree(input.server, input.tool) };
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
