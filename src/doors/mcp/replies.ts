import type { Decision } from "../../base/decision.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { explain } from "../../gate/explain.ts";
import type { Id } from "./ids.ts";
import { MODERN_VERSION } from "./protocol.ts";

export const ERRORS = {
  parse: -32700,
  invalidRequest: -32600,
  invalidParams: -32602,
  internal: -32603,
  /** MCP keeps -32768 to -32000 for itself. */
  refused: -31000,
} as const;

export const DECISION_KEY = "gatelatch/decision";
export const ID_IN_USE = "Gatelatch did not forward this request: its id belongs to another that is still open.";

export function line(message: object): Buffer {
  return Buffer.from(`${writeJson({ jsonrpc: "2.0", ...message })}\n`);
}

export function errorReply(id: Id | undefined, code: number, message: string, decision?: Decision): Buffer {
  return line({ id: id ?? null, error: { code, message, data: decision && { [DECISION_KEY]: decision } } });
}

/** A tool result, because clients show those to the model. It has no `structuredContent`, which they would validate. */
export function refusalResult(decision: Decision) {
  return {
    resultType: "complete" as const,
    isError: true,
    content: [{ type: "text" as const, text: explain(decision) }],
    _meta: { [DECISION_KEY]: decision },
  };
}

export function refusalReply(id: Id, method: string, decision: Decision): Buffer {
  if (method === "tools/call") return line({ id, result: refusalResult(decision) });
  return errorReply(id, ERRORS.refused, explain(decision), decision);
}

const EMPTY_LISTS = new Map([
  ["tools/list", "tools"],
  ["resources/list", "resources"],
  ["resources/templates/list", "resourceTemplates"],
  ["prompts/list", "prompts"],
]);

/** Stands in for the server of a stopped run, just well enough for a client to connect and be told why. */
export function standInReply(id: Id, method: string, params: JsonObject, decision: Decision): Buffer {
  const opening = { capabilities: { tools: {} }, instructions: explain(decision) };
  const uncached = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const serverInfo = { name: "gatelatch", version: "1" };
  const list = EMPTY_LISTS.get(method);
  if (list) return line({ id, result: { [list]: [], ...uncached } });
  if (method === "ping" || method === "logging/setLevel") return line({ id, result: {} });
  if (method === "initialize")
    return line({ id, result: { protocolVersion: params.protocolVersion, serverInfo, ...opening } });
  if (method === "server/discover")
    return line({ id, result: { supportedVersions: [MODERN_VERSION], ...opening, ...uncached } });
  return refusalReply(id, method, decision);
}

/** Unlike any other refusal, this one comes after the tool has started. */
export function interrupted(decision: Decision): Decision {
  const note = " The call had already started, so it may have had some or all of its effect.";
  return {
    ...decision,
    violations: decision.violations.map((violation) => ({ ...violation, message: violation.message + note })),
  };
}
