import { denial } from "../base/decision.ts";
import type { Check } from "./check.ts";

/** Works out what the call takes from each budget. The ledger does the reserving. */
export const checkSpend: Check = ({ call, policy, tool, findings, charges }) => {
  for (const { budget, amount: expression, rule } of tool.spend) {
    const amount = expression.evaluate(call);
    const limits = policy.data.budgets[budget];
    if (limits?.limit === undefined) {
      findings.push(denial("policy_invalid", "tool", `There is no budget \`${budget}\`. Add it to \`budgets\`.`, rule));
    } else if (typeof amount === "string") {
      const { limit, per } = limits;
      charges.push({ budget, amount, limit, per, field: expression.field, rule: limits.rule });
    } else {
      const message = `The budget \`${budget}\` cannot be charged: ${amount.reason}.`;
      findings.push(denial("argument_invalid", amount.field, message, rule));
    }
  }
  return undefined;
};
