import { denial } from "../base/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { Check } from "./check.ts";

export const checkTool: Check = ({ call, tool, findings }) => {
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
  return undefined;
};

/** False if no arguments and no approval could get a call of this tool through. */
export function canEverAllow(policy: Policy, server: string | undefined, tool: string): boolean {
  return policy.data.mode === "observe" || policy.toolRule(server, tool).action.value !== "deny";
}
