import { ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface, ToolRunnableConfig } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { RefusedError } from "../refused-error.ts";
import type { Gate } from "../types.ts";
import { type AdapterOptions, cannotGate, copyWith, PinnedRunner, type PinOptions, ToolRunner } from "./shared.ts";

export type { AdapterOptions, PinOptions };

/** A tool's body is its protected `_call`, which gets the input after the schema has parsed it. */
interface Implemented {
  name: string;
  responseFormat?: string;
  _call(input: unknown, runManager?: unknown, config?: ToolRunnableConfig): Promise<unknown>;
}

/** Tool nodes turn errors into text for the model, except those by which LangGraph itself stops a graph. */
class GraphEndingError extends RefusedError {
  override name = "GraphDrained";
  readonly is_bubble_up = true;
}

/** Gates tools for any agent or tool node. A refusal that cannot be retried ends the graph with a `RefusedError`. */
export function guardTools<Each extends StructuredToolInterface>(
  gate: Gate,
  tools: readonly Each[],
  options: AdapterOptions = {},
): Each[] {
  const runner = new ToolRunner("guardTools", gate, options);
  return tools.map((tool) => guardTool(runner, tool));
}

/** Like `guardTools`, for all the tools of someone else's server. One that has changed is refused, and its new text withheld. */
export async function pinTools<Each extends StructuredToolInterface>(
  gate: Gate,
  tools: readonly Each[],
  options: PinOptions,
): Promise<Each[]> {
  const runner = new PinnedRunner("pinTools", gate, options);
  const guarded = tools.map((tool) => guardTool(runner, tool));
  const shown = await runner.sight(
    tools.map(({ name, description, schema }) => ({ name, description, inputSchema: toJsonSchema(schema) })),
  );
  return guarded.map((tool, index) => {
    if (!shown[index]) return tool;
    const { description = "", inputSchema = { type: "object" } } = shown[index];
    return copyWith(tool, { description, schema: inputSchema } as Partial<Each>);
  });
}

function guardTool<Each extends StructuredToolInterface>(runner: ToolRunner, tool: Each): Each {
  assertGateable(tool);
  return copyWith<Each & Implemented>(tool, { _call: guardBody(runner, tool) } as Partial<Each & Implemented>);
}

function assertGateable(tool: object): asserts tool is Implemented {
  const { name, type, _call } = tool as Partial<Implemented> & { type?: string };
  if (typeof _call !== "function") {
    throw cannotGate(
      name ?? type ?? "a tool",
      "it was not made by `tool` or from `StructuredTool`, so it has no body here",
    );
  }
  let invokes = 0;
  for (let link = tool; link; link = Object.getPrototypeOf(link)) if (Object.hasOwn(link, "invoke")) invokes++;
  if (invokes > 1) throw cannotGate(`${name}`, "it has an `invoke` of its own, which may act before `_call`");
}

/** A tool can report its failure in a message, alone or beside an artifact. */
function conclude(output: unknown) {
  const message = Array.isArray(output) ? output[0] : output;
  return { outcome: ToolMessage.isInstance(message) && message.status === "error" ? "error" : "ok" } as const;
}

/** LangChain reads anything with a `next` as a stream, so the gate must know it for one. */
function asIterable(output: unknown): unknown {
  const steps = output as AsyncIterator<unknown> | null | undefined;
  if (typeof steps?.next !== "function" || Symbol.asyncIterator in steps) return output;
  const iterable = { next: () => steps.next(), return: () => steps.return?.(), [Symbol.asyncIterator]: () => iterable };
  return iterable;
}

function guardBody(runner: ToolRunner, tool: Implemented): Implemented["_call"] {
  return async (input, runManager, config) => {
    try {
      const body = async (judged: unknown, signal: AbortSignal) =>
        asIterable(await tool._call(judged, runManager, { ...config, signal }));
      return await runner.run(tool.name, input, body, { signal: config?.signal, conclude });
    } catch (error) {
      if (!(error instanceof RefusedError)) throw error;
      const { decision, run, message, cause } = error;
      // A sub-agent's end must not go on to end the graph that called it.
      if (!runner.isRefusal(error)) throw new RefusedError(decision, run, { cause });
      if (decision.retry === "never") throw new GraphEndingError(decision, run, { cause });
      const id = config?.toolCall?.id;
      if (id === undefined) throw error;
      const reply = new ToolMessage({ status: "error", content: message, name: tool.name, tool_call_id: id });
      return tool.responseFormat === "content_and_artifact" ? [reply, undefined] : reply;
    }
  };
}
