import { toDecimal } from "../base/decimal.ts";
import type { Expression } from "./cel/expression.ts";
import type { ArgumentData, ConditionData, ToolData } from "./data.ts";

/** A compiled entry of `rules`. */
export interface Condition extends ConditionData {
  test: Expression<boolean>;
}

/** A compiled entry of `spend`. */
export interface Spend {
  budget: string;
  rule: string;
  /** It gives exact decimal text. */
  amount: Expression<string>;
}

const loadCel = () => import("./cel/expression.ts");

/** The expressions must have passed `expressionProblem`. */
export async function compileConditions(tool: ToolData): Promise<{ rules: Condition[]; spend: Spend[] }> {
  const rules: Condition[] = [];
  for (const condition of tool.rules) {
    rules.push({ ...condition, test: await (await loadCel()).compileWhen(condition.when, undefined) });
  }
  const spend: Spend[] = [];
  for (const { budget, amount, rule } of tool.spend) {
    spend.push({ budget, rule, amount: fixed(amount) ?? (await (await loadCel()).compileAmount(amount, undefined)) });
  }
  return { rules, spend };
}

/** What is wrong with a rule's `when` or with an amount, as far as can be told without a call. */
export async function expressionProblem(
  kind: "when" | "amount",
  text: string,
  args: ArgumentData[] | undefined,
): Promise<string | undefined> {
  if (kind === "amount" && toDecimal(text)) return fixed(text) ? undefined : "An amount cannot be negative.";
  const { compileAmount, compileWhen, ExpressionError } = await loadCel();
  try {
    await (kind === "when" ? compileWhen(text, args) : compileAmount(text, args));
    return undefined;
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return `This ${kind === "when" ? "rule" : "amount"} cannot work: ${error.message.replace(/[^?]$/, "$&.")}`;
  }
}

/** An amount written as a number needs no CEL. */
function fixed(text: string): Expression<string> | undefined {
  const amount = toDecimal(text);
  return amount && amount[0] !== "-"
    ? { shown: `\`${amount}\``, field: "tool", mentions: [], evaluate: () => amount }
    : undefined;
}
