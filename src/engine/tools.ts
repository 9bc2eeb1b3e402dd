import { denial } from "../base/decision.ts";
import { canObserve } from "../policy/handling.ts";
import type { Policy } from "../policy/policy.ts";
import type { Check } from "./check.ts";

export const checkTool: Check = ({ call, policy, tool, findings }) => {
  const { value: action, rule } = tool.action;
  if (action === "ask") {
    const message = `\`${call.tool}\` needs a person's approval.`;
    findings.push({
      action,
      code: "needs_human",
      field: "tool",
      message,
      rule,
      scope: `tool:${tool.pattern ?? "(default)"}`,
    });
  } else if (action === "deny") {
    const why = tool.pattern === undefined ? "does not list" : "denies";
    const message = `The policy ${why} \`${call.tool}\`. Use another tool, or ask the operator to permit this one.`;
    findings.push(denial("purpose_exceeded", "tool", message, rule));
  }
  const observer = tool.handling.observe?.tool;
  if (observer !== undefined && action !== "deny" && !canObserve(policy, call.server, observer)) {
    const message = `The policy has \`${observer}\` observe this tool, but does not allow it as \`readonly\` on this server. Ask the operator to mend that.`;
    findings.push(denial("rule_error", "tool", message, rule));
  }
  return undefined;
};

/** False if no arguments and no approval could get a call of this tool through. */
export function canEverAllow(policy: Policy, server: string | undefined, tool: string): boolean {
  return policy.data.mode === "observe" || policy.toolRule(server, tool).action.value !== "deny";
}
