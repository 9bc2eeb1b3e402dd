import { badUsage } from "../../../base/errors.ts";
import type { Json, JsonObject } from "../../../base/json/value.ts";
import type { Handling } from "../../../gate/run-gate.ts";
import { BegunTasks } from "../../mcp/begun-tasks.ts";
import type { ListedTool } from "../../mcp/list-reply.ts";
import { DECISION_KEY, ERRORS, refusalResult } from "../../mcp/replies.ts";
import { continuationToken, outcomeOf } from "../../mcp/server-message.ts";
import { handled } from "../results.ts";
import type { Gate } from "../types.ts";
import { maskReply } from "./mcp-results.ts";
import type { Context, Handler, Protocol, Request } from "./mcp-shapes.ts";
import { type AdapterOptions, copyWith, PinnedRunner, type PinOptions, ToolRunner } from "./shared.ts";

export type { AdapterOptions, PinOptions };

interface Connectable {
  connect(transport: never): Promise<void>;
}

/**
 * Gates every `tools/call` that an `McpServer` or a low-level `Server` answers, whenever its tool was registered.
 * It changes the server, and returns it.
 */
export function guardServer<Server extends Connectable>(
  gate: Gate,
  server: Server,
  options: AdapterOptions = {},
): Server {
  new GuardedHandlers(new ToolRunner("guardServer", gate, options), server).install();
  return server;
}

/** Like `guardServer`, for one that passes on someone else's tools. One that has changed is refused, and its new text withheld. */
export function pinServer<Server extends Connectable>(gate: Gate, server: Server, options: PinOptions): Server {
  new GuardedHandlers(new PinnedRunner("pinServer", gate, options), server).install();
  return server;
}

/** The other methods whose answers reach a model. */
const READS = ["resources/read", "prompts/get", "tasks/get", "tasks/result"];
const MAX_PAGES = 1000;

class GuardedHandlers {
  private readonly runner: ToolRunner;
  private readonly handlers: Map<string, Handler>;
  private readonly find: (method: string) => Handler | undefined;
  /** The tool that began each task. */
  private readonly tasks = new BegunTasks<string>();

  constructor(runner: ToolRunner, server: object | undefined) {
    const protocol = ((server as { server?: object } | undefined)?.server ?? server) as Protocol | undefined;
    const handlers = protocol?._requestHandlers;
    if (!protocol || !(handlers instanceof Map)) {
      throw badUsage("The second argument is not an `McpServer` or a `Server` of the MCP SDK, version 1.x or 2.x.");
    }
    const get = handlers.get.bind(handlers);
    this.runner = runner;
    this.handlers = handlers;
    this.find = (method) => get(method) ?? protocol.fallbackRequestHandler;
  }

  /** The look-up at each request is the one place that every way of registering a handler leads through. */
  install(): void {
    const get = this.handlers.get.bind(this.handlers);
    const wrappers = new Map(READS.map((method) => [method, this.read])).set("tools/call", this.call);
    if (this.runner instanceof PinnedRunner) wrappers.set("tools/list", this.list);
    this.handlers.get = (method) => {
      const wrapper = wrappers.get(method);
      if (!wrapper) return get(method);
      const handler = this.find(method);
      return handler && ((request, context) => wrapper.call(this, handler, request, context));
    };
  }

  private async call(handler: Handler, request: Request, context: Context): Promise<JsonObject> {
    const { runner } = this;
    const { params = {} } = request;
    const tool = typeof params.name === "string" ? params.name : "";
    const body = (judged: Json, signal: AbortSignal) => {
      const { mcpReq } = context;
      return handler(
        { ...request, params: params.arguments === undefined ? params : { ...params, arguments: judged } },
        copyWith(context, mcpReq ? { mcpReq: copyWith(mcpReq, { signal }) } : { signal }),
      );
    };
    // A client need not list the tools before it calls one.
    if (runner instanceof PinnedRunner && !runner.hasSeen(tool)) await runner.sight(await this.tools(context));
    try {
      const result = await runner.run(tool, params.arguments ?? {}, body, {
        signal: (context.mcpReq ?? context).signal,
        continuation: continuationOf(context),
        conclude,
        mask: (result: JsonObject, handling) => this.mask(result, handling, tool, context),
      });
      if (outcomeOf(result) === "task") this.tasks.note(result, tool);
      return result;
    } catch (error) {
      if (!runner.isRefusal(error)) throw error;
      const { decision, message } = error;
      if (params.task === undefined) return refusalResult(decision) as unknown as JsonObject;
      // A client that asked for a task can read nothing but a task or an error.
      throw Object.assign(new Error(message), { code: ERRORS.refused, data: { [DECISION_KEY]: decision } });
    }
  }

  private async read(handler: Handler, request: Request, context: Context): Promise<JsonObject> {
    const tool = this.tasks.sourceOf(request.params?.taskId) ?? "";
    const handling = await this.runner.handling(tool);
    const result = await handler(request, context).catch((error) => Promise.reject(handled(error, handling)));
    return this.mask(result, handling, tool, context);
  }

  private async list(handler: Handler, request: Request, context: Context): Promise<JsonObject> {
    const result = await handler(request, context);
    const tools = toolsIn(result);
    const shown = await (this.runner as PinnedRunner).sight(tools, !result.nextCursor);
    return { ...result, tools: tools.map((tool, index) => shown[index] ?? tool) };
  }

  private mask(result: JsonObject, handling: Handling | undefined, tool: string, context: Context) {
    const outputSchema = async () => (await this.tools(context)).find(({ name }) => name === tool)?.outputSchema;
    return maskReply(result, handling, outputSchema);
  }

  /** What the server itself lists, from all pages. */
  private async tools(context: Context): Promise<ListedTool[]> {
    const pages: JsonObject[] = [];
    for (let cursor: Json | undefined; pages.length === 0 || (cursor && pages.length < MAX_PAGES); ) {
      const request: Request = { method: "tools/list", params: cursor ? { cursor } : {} };
      const page: JsonObject = (await this.find("tools/list")?.(request, context)) ?? {};
      pages.push(page);
      cursor = page.nextCursor;
    }
    return pages.flatMap(toolsIn);
  }
}

const toolsIn = ({ tools }: JsonObject) => (Array.isArray(tools) ? (tools as ListedTool[]) : []);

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
