import { isAbsolute } from "node:path";
import type { HookHost } from "../../base/hosts.ts";
import { parseJson } from "../../base/json/parse.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { CallError } from "../../base/to-call.ts";
import { DIALECTS } from "./hosts/index.ts";
import type { HostCall } from "./tools.ts";

// What a host writes to a hook's input, apart from the tool's own arguments.

const EVENTS = /^(?:[pP]reToolUse|BeforeTool|before(?:ShellExecution|MCPExecution|ReadFile))$/;
const POST_EVENTS = /^(?:[pP]ostToolUse(?:Failure)?|AfterTool)$/;
/** Some model providers number calls from 1 in every turn. An id of this length is random. */
const SHORTEST_UNIQUE_ID = 20;

/** One run of a hook. */
export interface Firing {
  host: HookHost;
  payload: JsonObject;
  projects: readonly string[];
  /** The host that the hook's command line names, which is the one in whose settings it stands. */
  declared: HookHost;
  /** The policy or the sidecar, as the command line gives it. */
  authority: string;
  /** The name under which labels and milestones are kept. */
  conversation: string;
  /** Whether the command line says that this hook comes after the tool. */
  isPost: boolean;
}

export interface Conversation {
  id: string | undefined;
  /** For a sub-agent that has an id of its own: that of the agent which started it. */
  parent: string | undefined;
  projects: string[];
}

const textOf = (value: Json | undefined) => (typeof value === "string" && value !== "" ? value : undefined);

export const eventOf = (payload: JsonObject) => textOf(payload.hook_event_name ?? payload.hookEventName);

/** Copilot CLI, Cursor and VS Code also run the hooks in other hosts' files, so the input has the last word. */
export function detectHost(payload: JsonObject, declared: HookHost): HookHost {
  const has = (...keys: string[]) => keys.some((key) => key in payload);
  if (has("cursor_version", "conversation_id", "workspace_roots")) return "cursor";
  if (/^(?:Before|After)Tool$/.test(eventOf(payload) ?? "")) return "gemini";
  if (has("toolName")) return "copilot";
  if (has("prompt_id")) return "claude";
  if (has("turn_id")) return "codex";
  if (has("hookEventName")) return "vscode";
  if (!has("timestamp") || has("permission_mode")) return declared;
  const isVsCodeTool = declared === "vscode" && Object.hasOwn(DIALECTS.vscode.tools(), String(payload.tool_name));
  return isVsCodeTool || has("tool_use_id", "transcript_path") ? "vscode" : "copilot";
}

export function conversationOf(payload: JsonObject, host: HookHost): Conversation {
  const roots = workspaceRoots(payload);
  const project = DIALECTS[host].project?.() || textOf(payload.cwd);
  return {
    id: textOf(payload.conversation_id ?? payload.session_id ?? payload.sessionId),
    parent: host === "copilot" ? textOf(payload.parentAgentId ?? payload.parent_agent_id) : undefined,
    projects: (roots.length > 0 ? roots : [project ?? ""]).filter(isAbsolute),
  };
}

export function uniqueCallId({ tool_use_id: id }: JsonObject): string | undefined {
  return typeof id === "string" && id.length >= SHORTEST_UNIQUE_ID ? id : undefined;
}

/** Copilot CLI names no event. */
export const isPostEvent = (payload: JsonObject) => POST_EVENTS.test(eventOf(payload) ?? "") || "toolResult" in payload;

/** Throws a `CallError` or a `JsonError`. */
export function hostCallOf(payload: JsonObject, host: HookHost, isPost = false): HostCall {
  const event = eventOf(payload);
  if (!isPost && (isPostEvent(payload) || (event !== undefined && !EVENTS.test(event)))) {
    throw new CallError("its event is not one that comes before a tool; move the hook to the host's pre-tool event");
  }
  const given = textOf(payload.cwd);
  const cwd = given === undefined ? workspaceRoots(payload)[0] : nativePath(given);
  if (cwd !== undefined && !isAbsolute(cwd)) throw new CallError("`cwd` is not a full path");
  const { command = null, file_path = null, sandbox } = payload;
  if (event === "beforeShellExecution")
    return { name: "Shell", input: sandbox ? { command, sandbox } : { command }, cwd };
  if (event === "beforeReadFile") return { name: "Read", input: { file_path }, cwd };
  const name = textOf(payload.tool_name ?? payload.toolName);
  if (name === undefined) throw new CallError("it names no tool");
  const sent = Object.entries(inputOf("toolName" in payload ? payload.toolArgs : payload.tool_input));
  return { name, input: Object.fromEntries(sent.filter(([key]) => key !== DIALECTS[host].ownArgument)), cwd };
}

/** What Gemini CLI and Cursor say of the server that a call is for. */
export function serverContext(payload: JsonObject): JsonObject | undefined {
  if (eventOf(payload) === "beforeMCPExecution") return payload;
  return isJsonObject(payload.mcp_context) ? payload.mcp_context : undefined;
}

/** Whether a name that is not one of the host's own tools is that of an MCP server's. */
export function isServerTool(name: string, payload: JsonObject, host: HookHost): boolean {
  if (host === "cursor") return eventOf(payload) === "beforeMCPExecution" || name.startsWith("MCP:");
  if (serverContext(payload)) return true;
  const { mcp } = DIALECTS[host];
  return mcp !== undefined && name.startsWith(mcp.prefix) && name.includes(mcp.separator, mcp.prefix.length + 1);
}

/** Cursor and Copilot may send the arguments as JSON text, and Copilot sends a patch bare. */
function inputOf(given: Json | undefined): JsonObject {
  if (typeof given === "string" && given.trimStart().startsWith("*** Begin Patch")) return { input: given };
  const input = typeof given === "string" ? parseJson(given || "{}") : given;
  if (input === null) return {};
  if (isJsonObject(input)) return input;
  throw new CallError("the tool's arguments are missing, or are not an object");
}

function workspaceRoots({ workspace_roots: roots }: JsonObject): string[] {
  return (Array.isArray(roots) ? roots : []).flatMap((root) => textOf(root) ?? []).map(nativePath);
}

/** On Windows, Cursor gives a folder as the path of a URL: `/c:/work`. */
function nativePath(path: string): string {
  return process.platform === "win32" ? path.replace(/^\/(?=[a-z]:)/i, "") : path;
}
