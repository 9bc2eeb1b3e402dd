import type { Call } from "../../base/call.ts";
import { type Decision, decide } from "../../base/decision.ts";
import { JsonError } from "../../base/json/parse.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { CallError } from "../../base/to-call.ts";
import { argsDigest } from "../../gate/judged-call.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import { DIALECTS } from "./hosts/index.ts";
import { eventOf, type Firing, hostCallOf, uniqueCallId } from "./payload.ts";
import { unknown } from "./tools.ts";

/** Throws a `CallError` or a `JsonError`. */
export async function callOf(firing: Firing): Promise<{ call: Call; judgedElsewhere?: boolean; proxies?: string[] }> {
  const { host, payload } = firing;
  const sent = hostCallOf(payload, host, firing.isPost);
  const tools = DIALECTS[host].tools();
  // A server may give its tool any name, and Cursor passes that on bare.
  const isOwn = !payload.mcp_context && eventOf(payload) !== "beforeMCPExecution" && Object.hasOwn(tools, sent.name);
  const known = isOwn ? tools[sent.name]?.(sent) : undefined;
  if (known) return { call: payload.tool_target_is_remote ? { ...known, context: { remote: true } } : known };

  const { serverToolOf } = await import("./servers.ts");
  const found = await serverToolOf(sent.name, firing);
  if (!found) return { call: unknown(host, sent) };
  const { server, tool, judgedElsewhere, proxies } = found;
  // A server resolves relative paths in a folder of its own, so the agent's is left out.
  const call =
    server === undefined ? unknown("mcp", { ...sent, name: tool, cwd: undefined }) : { server, tool, args: sent.input };
  return { call, judgedElsewhere, proxies };
}

/** The same before and after the tool. The host's id is not enough, since some models use theirs again. */
export function callName({ server, tool, args }: Call, { tool_use_id: id }: JsonObject): string {
  return argsDigest({ id: id ?? null, server: server ?? null, tool, args });
}

/** `wait` is the longest that the call may wait for a person, in milliseconds. */
export async function judge(gate: RunGate, firing: Firing, wait: number): Promise<Decision> {
  const { payload, declared, conversation } = firing;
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
  const echo = { witness: `${eventOf(payload)} ${declared}`, call: uniqueCallId(payload)?.slice(0, 200) };
  // Hooks that a host starts together get here some way apart, and their refusals must still count once.
  const arrival = { at: Date.now() - process.uptime() * 1000 };
  return (await gate.admit(call, { wait, arrival, echo, conversation, unreported: callName(call, payload) })).decision;
}
