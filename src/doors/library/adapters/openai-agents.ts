import type { FunctionTool, Tool } from "@openai/agents";
import type { Gate } from "../types.ts";
import { type AdapterOptions, cannotGate, copyWith, PinnedRunner, type PinOptions, ToolRunner } from "./shared.ts";

export type { AdapterOptions, PinOptions };

/** How the SDK begins the text that it puts in place of what a tool throws. */
const FAILURE = "An error occurred while running the tool.";

/**
 * Gates function tools. A refusal that cannot be retried makes `run` reject with the SDK's `ToolCallError`, whose
 * `error` is the `RefusedError`.
 */
export function guardTools<Each extends Tool<never>>(
  gate: Gate,
  tools: readonly Each[],
  options: AdapterOptions = {},
): Each[] {
  const runner = new ToolRunner("guardTools", gate, options);
  return tools.map((tool) => guardTool(runner, tool) as Each);
}

/** Like `guardTools`, for all the tools of someone else's server. One that has changed is refused, and its new text withheld. */
export async function pinTools<Each extends Tool<never>>(
  gate: Gate,
  tools: readonly Each[],
  options: PinOptions,
): Promise<Each[]> {
  const runner = new PinnedRunner("pinTools", gate, options);
  const guarded = tools.map((tool) => guardTool(runner, tool));
  const shown = await runner.sight(
    guarded.map(({ name, description, parameters, outputSchema }) => ({
      name,
      description,
      inputSchema: parameters,
      outputSchema,
    })),
  );
  return guarded.map((tool, index) => {
    if (!shown[index]) return tool as Each;
    const { description = "", inputSchema = { type: "object" }, outputSchema } = shown[index];
    return copyWith(tool, { description, parameters: inputSchema, outputSchema } as Partial<typeof tool>) as Each;
  });
}

function guardTool(runner: ToolRunner, tool: Tool<never>): FunctionTool<never> {
  if (tool.type !== "function") throw cannotGate(tool.name, `it is a \`${tool.type}\`, and not a function tool`);
  return copyWith(tool, {
    async invoke(this: object | undefined, runContext, text, details) {
      const namespace = namespaceOf(this ?? tool);
      try {
        // The tool reads the same text with the same parser.
        return await runner.run(
          tool.name,
          JSON.parse(text),
          (_judged, signal) => tool.invoke(runContext, text, copyWith(details ?? {}, { signal })),
          {
            ...(namespace && { server: namespace }),
            signal: details?.signal,
            conclude: (output: unknown) => ({
              outcome: typeof output === "string" && output.startsWith(FAILURE) ? "error" : "ok",
            }),
          },
        );
      } catch (error) {
        if (runner.isRefusal(error) && error.decision.retry !== "never") return error.message;
        throw error;
      }
    },
  });
}

/** Tools in two namespaces can share a name. `toolNamespace` marks its copies with a symbol that is not exported. */
function namespaceOf(tool: object): string | undefined {
  const mark = Object.getOwnPropertySymbols(tool).find(({ description }) => description === "functionToolNamespace");
  return mark && Reflect.get(tool, mark);
}
