import { badUsage } from "../../../base/errors.ts";
import type { Json, JsonObject } from "../../../base/json/value.ts";
import { DECISION_KEY, ERRORS, refusalResult } from "../../mcp/replies.ts";
import { continuationToken, outcomeOf } from "../../mcp/server-message.ts";
import type { Gate } from "../types.ts";
import { type AdapterOptions, copyWith, ToolRunner } from "./shared.ts";

export type { AdapterOptions };

// Both generations of the SDK are described by shape, so that neither has to be installed for the other's sake.

interface Request {
  params?: JsonObject;
}

/** SDK 2.x keeps what belongs to one request in `mcpReq`, and 1.x at the top. */
interface Context {
  signal?: AbortSignal;
  mcpReq?: { signal: AbortSignal; requestState(): Json | undefined; inputResponses?: Json };
}

type Handler = (request: Request, context: Context) => Promise<JsonObject>;

interface Protocol {
  _requestHandlers?: Map<string, Handler>;
  fallbackRequestHandler?: Handler;
}

/**
 * Gates every `tools/call` that an `McpServer` or a low-level `Server` answers, whenever its tool was registered.
 * It changes the server, and returns it.
 */
export function guardServer<Server extends { connect(transport: never): Promise<void> }>(
  gate: Gate,
  server: Server,
  options: AdapterOptions = {},
): Server {
  const runner = new ToolRunner("guardServer", gate, options);
  const protocol = ((server as { server?: object } | undefined)?.server ?? server) as Protocol | undefined;
  const handlers = protocol?._requestHandlers;
  if (!protocol || !(handlers instanceof Map)) {
    throw badUsage("The second argument is not an `McpServer` or a `Server` of the MCP SDK, version 1.x or 2.x.");
  }
  // The look-up at each request is the one place that every way of registering a tool leads through.
  const find = handlers.get.bind(handlers);
  handlers.get = (method) => {
    if (method !== "tools/call") return find(method);
    const handler = find(method) ?? protocol.fallbackRequestHandler;
    return handler && guardHandler(runner, handler);
  };
  return server;
}

function guardHandler(runner: ToolRunner, handler: Handler): Handler {
  return async (request, context) => {
    const { params = {} } = request;
    const body = (judged: Json, signal: AbortSignal) => {
      const { mcpReq } = context;
      return handler(
        { ...request, params: params.arguments === undefined ? params : { ...params, arguments: judged } },
        copyWith(context, mcpReq ? { mcpReq: copyWith(mcpReq, { signal }) } : { signal }),
      );
    };
    try {
      return await runner.run(typeof params.name === "string" ? params.name : "", params.arguments ?? {}, body, {
        signal: (context.mcpReq ?? context).signal,
        continuation: continuationOf(context),
        conclude,
      });
    } catch (error) {
      if (!runner.isRefusal(error)) throw error;
      const { decision, message } = error;
      if (params.task === undefined) return refusalResult(decision) as unknown as JsonObject;
      // A client that asked for a task can read nothing but a task or an error.
      throw Object.assign(new Error(message), { code: ERRORS.refused, data: { [DECISION_KEY]: decision } });
    }
  };
}

/** A retry that brings the input which a tool asked for needs no second approval, and is not charged twice. */
function continuationOf({ mcpReq }: Context): string | undefined {
  const state = mcpReq?.requestState();
  const responses = mcpReq?.inputResponses;
  return state === undefined && responses === undefined ? undefined : continuationToken(state, responses);
}

function conclude(result: JsonObject) {
  const outcome = outcomeOf(result);
  if (outcome !== "input_required") return { outcome };
  return { outcome, continuation: continuationToken(result.requestState, result.inputRequests) };
}
