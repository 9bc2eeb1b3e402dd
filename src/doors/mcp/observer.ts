// Reads a call's context with the read-only tool that the policy names.
import { createHash } from "node:crypto";
import type { Call } from "../../base/call.ts";
import { GatelatchError } from "../../base/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { canonicalJson, sameJson } from "../../base/json/write.ts";
import type { Handling } from "../../gate/run-gate.ts";
import type { Exchange } from "./exchanges.ts";
import type { Link } from "./link.ts";
import { strictly } from "./list-reply.ts";
import { within } from "./own-requests.ts";
import { envelopeOf } from "./protocol.ts";
import { outcomeOf } from "./server-message.ts";

type Observer = NonNullable<Handling["observe"]>;

/** Milliseconds, for one look. It is a little under the gate's own limit, so that the refusal can name the cause. */
const PATIENCE = 9500;

const failure = (message: string) => new GatelatchError("refused", message);

/**
 * Gives the call a place in the lane, which keeps every later message behind it. Resolves when the server has also
 * finished every earlier call, or has had `patience` milliseconds to.
 */
export async function standFirst({ toServer, exchanges }: Link, exchange: Exchange, patience: number): Promise<void> {
  if (!exchanges.isOpen(exchange)) return;
  exchange.place ??= toServer.reserve();
  await toServer.reached(exchange.place);
  const deadline = performance.now() + patience;
  while (exchanges.isOpen(exchange) && performance.now() < deadline) {
    const { running } = exchanges;
    if (!running) return;
    const ended = new Promise<void>((resolve) => {
      running.onEnd = resolve;
      exchange.onEnd = resolve;
    });
    await within(deadline - performance.now(), ended);
  }
}

/** One look on behalf of `call`, with nothing of the client's running. `params` is that call's. */
export async function look(
  link: Link,
  exchange: Exchange,
  { call, params, observer: { tool, args } }: { call: Call; params: JsonObject; observer: Observer },
): Promise<Json> {
  const { exchanges, known, own } = link;
  const { gate } = link.options;
  const deadline = performance.now() + PATIENCE;
  const isFirst = standFirst(link, exchange, PATIENCE / 2).then(() => true);
  if (!(await Promise.race([isFirst, within(PATIENCE, isFirst)])) || exchanges.running) {
    throw failure("Another call to this server is still running, and may change it. Try again when that has ended.");
  }
  if ((await gate.handling(call.server, tool)).pins) await known.refresh(tool, params);
  if (!exchanges.isOpen(exchange)) throw failure("The call was withdrawn.");

  const { server, cwd, roots } = call;
  const admission = await gate.admit({ tool, args, server, cwd, roots }, { wait: 0, listed: known.digestOf(tool) });
  const { verdict, violations } = admission.decision;
  if (verdict !== "allow") throw failure(`\`${tool}\` was refused. ${violations[0]?.message ?? ""}`);
  const request = { name: tool, arguments: args, ...envelopeOf(params) };
  const text = await own.ask("tools/call", request, deadline - performance.now());
  const reply = text === undefined ? undefined : strictly(text);
  const result = isJsonObject(reply) && isJsonObject(reply.result) ? reply.result : undefined;
  const outcome = text === undefined ? "lost" : outcomeOf(result);
  gate.report(admission, outcome);
  if (text === undefined) throw failure(`\`${tool}\` gave no answer in time.`);
  // What it said stays unquoted, since the model did not call it.
  if (!result || outcome !== "ok") throw failure(`\`${tool}\` failed. Call it to see why.`);
  return contextOf(result);
}

/** All that the result shows, in a form that a person can read. `_meta` is left out, as it may differ each time. */
function contextOf({ content, structuredContent }: JsonObject): Json {
  const parts = (Array.isArray(content) ? content : []).map(readable);
  const shown = parts.length === 1 ? (parts[0] as Json) : parts;
  if (structuredContent === undefined) return shown;
  const repeats = parts.length === 0 || (typeof shown === "string" && sameJson(strictly(shown), structuredContent));
  return repeats ? structuredContent : { content: shown, structuredContent };
}

function readable(part: Json): Json {
  if (!isJsonObject(part)) return part;
  const { _meta, annotations, data, resource, ...rest } = part;
  if (typeof rest.text === "string" && rest.type === "text") return rest.text;
  if (isJsonObject(resource) && resource.blob === undefined) return readable(resource);
  const binary = data ?? resource;
  if (binary === undefined) return rest;
  return { ...rest, sha256: createHash("sha256").update(canonicalJson(binary)).digest("hex") };
}
