import type { FunctionTool, Tool } from "@openai/agents";
import type { Gate } from "../types.ts";
import { type AdapterOptions, cannotGate, copyWith, ToolRunner } from "./shared.ts";

export type { AdapterOptions };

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
  return tools.map((tool) => {
    if (tool.type !== "function") throw cannotGate(tool.name, `it is a \`${tool.type}\`, and not a function tool`);
    return guardTool(runner, tool) as Each;
  });
}

function guardTool(runner: ToolRunner, tool: FunctionTool<never>): FunctionTool<never> {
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
            conclude: (output) => ({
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
