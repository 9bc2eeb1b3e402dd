import { denial } from "../base/decision.ts";
import type { Check } from "./check.ts";
import { problemsIn } from "./host-argument.ts";

/** Holds a call to what its server listed when the tool was pinned. */
export const checkListed: Check = ({ call, policy, tool, listed, findings }) => {
  const { pins } = policy.data;
  if (!listed || pins.value === "off") return undefined;
  if (listed.late && tool.action.value === "allow" && !tool.isNamed) {
    const message = `\`${call.tool}\` is new since this server's tools were pinned, so \`${tool.pattern}\` does not cover it. It needs a person's approval until the operator accepts it.`;
    findings.push({
      action: "ask",
      code: "needs_human",
      field: "tool",
      message,
      rule: tool.action.rule,
      scope: "tool:(new)",
    });
  }
  for (const { code, field, message } of listed.schema ? problemsIn(call.args, listed.schema) : []) {
    const isKnown = findings.some((finding) => finding.code === code && finding.field === field);
    if (!isKnown) findings.push(denial(code, field, message, pins.rule));
  }
  return undefined;
};
