import type { HookHost } from "../../base/hosts.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { maskResult } from "../../gate/results.ts";
import type { Outcome, RunGate } from "../../gate/run-gate.ts";
import { callName, callOf } from "./judge.ts";
import { eventOf, type Firing } from "./payload.ts";

// The event after a tool: how the call ended, and a chance to mask what it gave.

/** How one host tells of a finished call. */
interface Telling {
  /** The part that the model will get. */
  result(payload: JsonObject): Json | undefined;
  /** Nothing unless the host's word is plain. */
  outcome(payload: JsonObject, isCommand: boolean): Outcome | undefined;
  /** What to print so that the model gets this result in place of the real one. */
  replacing(result: Json, payload: JsonObject): object;
}

const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
const textOf = (value: Json) => (typeof value === "string" ? value : writeJson(value));

/** These hosts can replace a result only by refusing it, which the model could take for a failure. */
const inPlaceOf = (result: Json) => `The call ran. This is its result, with secrets masked:\n${textOf(result)}`;

const claude: Telling = {
  result: (payload) => payload.tool_response,
  outcome(payload, isCommand) {
    if (eventOf(payload) === "PostToolUseFailure") return "error";
    const {
      interrupted,
      returnCodeInterpretation,
      backgroundTaskId,
      status = "completed",
    } = objectOf(payload.tool_response);
    // It takes some exit codes, such as grep's 1, for no failure, and then says what they mean.
    if (interrupted || returnCodeInterpretation) return "error";
    return backgroundTaskId || status !== "completed" || (isCommand && interrupted !== false) ? undefined : "ok";
  },
  replacing: (updatedToolOutput) => ({ hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput } }),
};

const codex: Telling = {
  result: (payload) => payload.tool_response,
  // It gives a command's output and no exit code. Only an MCP result says how the call went.
  outcome({ tool_response: response }) {
    const { content, isError } = objectOf(response);
    return Array.isArray(content) ? (isError ? "error" : "ok") : undefined;
  },
  replacing: (result) => ({ decision: "block", reason: inPlaceOf(result) }),
};

const gemini: Telling = {
  result: (payload) => objectOf(payload.tool_response).llmContent,
  outcome({ tool_response: response }, isCommand) {
    const { llmContent: text, error } = objectOf(response);
    if (error) return "error";
    if (!isCommand) return text === undefined ? undefined : "ok";
    // The host's own lines follow the output, so a command can feign a failure and cannot hide one.
    if (typeof text !== "string" || !/^(?:<untrusted_context>\n)?Output: /.test(text)) return undefined;
    const ending = text.slice(-4096);
    if (
      /\n(?:Exit Code|Signal): \w+(?:\nBackground PIDs: [\d, ]+)?(?:\nProcess Group PGID: \d+)?(?:\n<\/untrusted_context>)?$/.test(
        ending,
      )
    )
      return "error";
    return /\nProcess Group PGID: \d+(?:\n<\/untrusted_context>)?$/.test(ending) ? "ok" : undefined;
  },
  replacing: (result) => ({ decision: "deny", reason: inPlaceOf(result) }),
};

/** A hook that is registered under Claude Code's event names gets the same in snake case. */
function copilotResult({ toolResult, tool_result }: JsonObject) {
  const told = objectOf(toolResult ?? tool_result);
  return { resultType: told.resultType ?? told.result_type, text: told.textResultForLlm ?? told.text_result_for_llm };
}

const copilot: Telling = {
  result: (payload) => copilotResult(payload).text,
  outcome(payload, isCommand) {
    const { resultType, text } = copilotResult(payload);
    if (resultType !== "success") return "error";
    if (!isCommand) return "ok";
    const code = /<shellId: \S+ completed with exit code (-?\d+)>$/.exec(String(text).slice(-200))?.[1];
    return code === undefined ? undefined : code === "0" ? "ok" : "error";
  },
  replacing: (textResultForLlm, payload) => ({
    modifiedResult: { resultType: copilotResult(payload).resultType, textResultForLlm },
  }),
};

const TELLINGS: Partial<Record<HookHost, Telling>> = { claude, codex, gemini, copilot };

/** Reports how a call ended, and returns what to print if its result must be masked. */
export async function afterTool(gate: RunGate, firing: Firing): Promise<object | undefined> {
  const { host, payload } = firing;
  const telling = TELLINGS[host];
  if (!telling) return undefined;
  const { call, judgedElsewhere } = await callOf(firing);
  if (judgedElsewhere) return undefined;
  const isCommand = call.server === undefined && (call.tool === "shell" || call.tool === "powershell");
  const outcome = telling.outcome(payload, isCommand);
  if (outcome) await gate.conclude(callName(call, payload), outcome);
  const { mask, unmasked } = await gate.handling(call.server, call.tool);
  const result = telling.result(payload);
  const masked = mask && result !== undefined ? maskResult(result, unmasked) : result;
  return masked === undefined || masked === result ? undefined : telling.replacing(masked, payload);
}
