import { denial } from "../base/decision.ts";
import type { Check } from "./check.ts";

/** Tries every one of the tool's `rules`. A rule only ever adds a finding, so it can only tighten. */
export const checkRules: Check = ({ call, tool, findings }) => {
  for (const { test, when, action, message, rule } of tool.rules) {
    const outcome = test.evaluate(call);
    if (outcome === false) continue;
    if (outcome !== true) {
      const text = `The rule ${test.shown} could not be checked: ${outcome.reason}.`;
      findings.push(denial("rule_error", outcome.field, text, rule));
    } else if (action === "deny") {
      const text = message ?? `The policy refuses a call where ${test.shown}. Change the call so that this is not so.`;
      findings.push(denial("rule_denied", test.field, text, rule));
    } else {
      const text = message ?? `A person must approve a call where ${test.shown}.`;
      findings.push({ action, code: "needs_human", field: test.field, message: text, rule, scope: `rule:${when}` });
    }
  }
  return undefined;
};
