import type { Charge } from "./call.ts";
import { compareDecimals } from "./decimal.ts";
import { denial, type Finding } from "./decision.ts";
import { formatDuration } from "./duration.ts";

type Owed = Charge & Pick<Finding, "observed">;

/** For a charge that does not fit what is left. `wait` is the milliseconds until it will, if waiting can help. */
export function budgetRefusal(charge: Owed, left: string, wait?: number): Finding {
  const { budget, amount, limit, per, field, rule, observed } = charge;
  const advice =
    wait === undefined
      ? "Spend no more than is left, or ask the operator to raise the limit."
      : `Enough will be free in ${formatDuration(wait)}.`;
  const message = `This call needs ${amount} from budget \`${budget}\`, which has ${left} left of ${limit} per ${per}. ${advice}`;
  return {
    ...denial("budget_exceeded", field, message, rule),
    retry: wait === undefined ? "after_change" : "later",
    observed,
  };
}

/** The refusals that charges would get from budgets of which nothing is spent. */
export function overLimit(charges: readonly Owed[]): Finding[] {
  return charges
    .filter(({ amount, limit }) => compareDecimals(amount, limit) > 0)
    .map((charge) => budgetRefusal(charge, charge.limit));
}
