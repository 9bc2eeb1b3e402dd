import type { Call } from "../../base/call.ts";
import { type Decision, decide } from "../../base/decision.ts";
import { JsonError } from "../../base/json/parse.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { CallError } from "../../base/to-call.ts";
import { argsDigest } from "../../gate/judged-call.ts";
import type { AdmitOptions, Ruling, RunGate } from "../../gate/run-gate.ts";
import { DIALECTS } from "./hosts/index.ts";
import { eventOf, type Firing, hostCallOf, isServerTool, uniqueCallId } from "./payload.ts";
import { unknown } from "./tools.ts";

/** The call, unless its tool is an MCP server's. It reads nothing but the input. Throws as `callOf` does. */
export function hostsOwnCall({ host, payload, isPost }: Pick<Firing, "host" | "payload" | "isPost">): Call | undefined {
  const sent = hostCallOf(payload, host, isPost);
  const tools = DIALECTS[host].tools();
  // A server may give its tool any name, and Cursor passes that on bare.
  const isOwn = !payload.mcp_context && eventOf(payload) !== "beforeMCPExecution" && Object.hasOwn(tools, sent.name);
  const known = isOwn ? tools[sent.name]?.(sent) : undefined;
  if (known) return payload.tool_target_is_remote ? { ...known, context: { remote: true } } : known;
  return isServerTool(sent.name, payload, host) ? undefined : unknown(host, sent);
}

/** Throws a `CallError` or a `JsonError`. */
export async function callOf(firing: Firing): Promise<{ call: Call; judgedElsewhere?: boolean; proxies?: string[] }> {
  const own = hostsOwnCall(firing);
  if (own) return { call: own };
  const sent = hostCallOf(firing.payload, firing.host, firing.isPost);
  const { serverToolOf } = await import("./servers.ts");
  const { server, tool, judgedElsewhere, proxies } = await serverToolOf(sent.name, firing);
  // A server resolves relative paths in a folder of its own, so the agent's is left out.
  const call =
    server === undefined ? unknown("mcp", { ...sent, name: tool, cwd: undefined }) : { server, tool, args: sent.input };
  return { call, judgedElsewhere, proxies };
}

/** The same before and after the tool. The host's id is not enough, since some models use theirs again. */
export function callName({ server, tool, args }: Call, { tool_use_id: id }: JsonObject): string {
  return argsDigest({ id: id ?? null, server: server ?? null, tool, args });
}

/** What a hook tells the gate along with its call. */
export function circumstancesOf(
  call: Call,
  { payload, declared, conversation }: Pick<Firing, "payload" | "declared" | "conversation">,
): Pick<AdmitOptions, "echo" | "conversation" | "unreported"> {
  const echo = { witness: `${eventOf(payload)} ${declared}`, call: uniqueCallId(payload)?.slice(0, 200) };
  return { echo, conversation, unreported: callName(call, payload) };
}

/** `wait` is the longest that the call may wait for a person, in milliseconds. */
export async function judge(gate: RunGate, firing: Firing, wait: number, ruling?: Ruling): Promise<Decision> {
  const { payload, conversation } = firing;
  let read: Awaited<ReturnType<typeof callOf>>;
  try {
    read = await callOf(firing);
  } catch (error) {
    if (!(error instanceof CallError || error instanceof JsonError)) throw error;
    const tool = payload.tool_name ?? payload.toolName;
    const problem = `The call cannot be read: ${error.message}. If the host has changed, update Gatelatch.`;
    return gate.refuse(typeof tool === "string" ? tool : "(unreadable)", problem);
  }
  const { call, judgedElsewhere, proxies = [] } = read;
  const handover = proxies.length > 0 ? { conversation, to: proxies, args: argsDigest(call.args) } : undefined;
  const isFree = (judgedElsewhere || handover) && (await gate.isFree(call.server, call.tool, handover));
  if (judgedElsewhere && isFree) return decide([]);
  // Hooks that a host starts together get here some way apart, and their refusals must still count once.
  const arrival = { at: Date.now() - process.uptime() * 1000 };
  return (await gate.admit(call, { wait, arrival, ruling, ...circumstancesOf(call, firing) })).decision;
}
