import { types } from "node:util";
import { asSchema, type JSONSchema7, jsonSchema, type Tool, type ToolExecutionOptions, type ToolSet } from "ai";
import { isJsonObject, type JsonObject } from "../../../base/json/value.ts";
import type { NamedDefinition } from "../pins.ts";
import type { RefusedError } from "../refused-error.ts";
import type { Gate } from "../types.ts";
import { type AdapterOptions, cannotGate, copyWith, PinnedRunner, type PinOptions, ToolRunner } from "./shared.ts";

export type { AdapterOptions, PinOptions };

/**
 * The SDK turns whatever `execute` throws into text for the model and carries on, but it does not catch around
 * `toModelOutput`. So a refusal that must end the loop is returned as this output, and thrown from there.
 */
interface Ending {
  gatelatchRefusal: string;
}

/** By identity, so that a stored conversation that holds an ending can be read back. */
const endings = new WeakMap<Ending, RefusedError>();

/** Gates every tool in a set. A refusal that cannot be retried makes the generation fail with a `RefusedError`. */
export function guardTools<Tools extends ToolSet>(gate: Gate, tools: Tools, options: AdapterOptions = {}): Tools {
  const runner = new ToolRunner("guardTools", gate, options);
  return Object.fromEntries(
    Object.entries(tools).map(([name, tool]) => [name, guardTool(runner, name, tool)]),
  ) as Tools;
}

/** Like `guardTools`, for all the tools of someone else's server. One that has changed is refused, and its new text withheld. */
export async function pinTools<Tools extends ToolSet>(gate: Gate, tools: Tools, options: PinOptions): Promise<Tools> {
  const runner = new PinnedRunner("pinTools", gate, options);
  const guarded = Object.entries(tools).map(([name, tool]) => [name, guardTool(runner, name, tool)] as const);
  const shown = await runner.sight(await Promise.all(guarded.map(([name, tool]) => definitionOf(name, tool))));
  return Object.fromEntries(guarded.map(([name, tool], index) => [name, showing(tool, shown[index])])) as Tools;
}

async function definitionOf(name: string, tool: Tool): Promise<NamedDefinition> {
  const { title, description, inputExamples } = tool;
  // A pin covers only the members that MCP has.
  const annotations = inputExamples && { inputExamples };
  return { name, title, description, annotations, inputSchema: await asSchema(tool.inputSchema).jsonSchema };
}

function showing(tool: Tool, shown: JsonObject | undefined): Tool {
  if (!shown) return tool;
  const { title, description, annotations, inputSchema = { type: "object" } } = shown;
  const inputExamples = isJsonObject(annotations) ? annotations.inputExamples : undefined;
  const { validate } = asSchema(tool.inputSchema);
  const schema = jsonSchema(inputSchema as JSONSchema7, { validate });
  return copyWith(tool, { title, description, inputExamples, inputSchema: schema } as Partial<Tool>);
}

/** A tool from an MCP server reports its failure in its output. */
const conclude = (output?: { isError?: unknown }) => ({ outcome: output?.isError === true ? "error" : "ok" }) as const;

function guardTool(runner: ToolRunner, name: string, tool: Tool): Tool {
  const execute = tool.execute?.bind(tool);
  if (!execute || ("isProviderExecuted" in tool && tool.isProviderExecuted)) {
    throw cannotGate(name, "it has no `execute` that runs here, so the provider or a client would run it");
  }

  const start = (input: unknown, options: ToolExecutionOptions) =>
    runner.run(name, input, (judged, abortSignal) => outputsOf(() => execute(judged, { ...options, abortSignal })), {
      signal: options.abortSignal,
      conclude,
    });

  async function* stream(input: unknown, options: ToolExecutionOptions): AsyncGenerator<unknown> {
    try {
      yield* await start(input, options);
    } catch (error) {
      if (!runner.endsLoop(error)) throw error;
      const ending = { gatelatchRefusal: error.message };
      endings.set(ending, error);
      yield ending;
    }
  }

  // The SDK shows each value of a stream as a preliminary result, so other tools must not become streams.
  async function finish(input: unknown, options: ToolExecutionOptions): Promise<unknown> {
    let last: unknown;
    for await (last of stream(input, options));
    return last;
  }

  return copyWith(tool, {
    execute: types.isGeneratorFunction(tool.execute) ? stream : finish,
    toModelOutput(result) {
      const { output } = result;
      if (endings.has(output)) throw endings.get(output);
      if (typeof output?.gatelatchRefusal === "string") return { type: "error-text", value: output.gatelatchRefusal };
      if (tool.toModelOutput) return tool.toModelOutput(result);
      return typeof output === "string" ? { type: "text", value: output } : { type: "json", value: output ?? null };
    },
  });
}

/** Starts the tool at the first read, so that no result or failure of it can be left unread. */
async function* outputsOf(execute: () => unknown): AsyncGenerator<unknown> {
  const result = execute();
  if (Symbol.asyncIterator in Object(result)) yield* result as AsyncIterable<unknown>;
  else yield await result;
}
