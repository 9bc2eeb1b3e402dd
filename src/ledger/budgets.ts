import { budgetRefusal } from "../base/budget-refusal.ts";
import type { Charge, Period } from "../base/call.ts";
import { addDecimals, compareDecimals, subtractDecimals } from "../base/decimal.ts";
import type { Finding } from "../base/decision.ts";
import type { Budget, Spending, Tx, View } from "./tables.ts";

export const WINDOWS: Record<Period, number> = {
  run: Number.POSITIVE_INFINITY,
  minute: 60e3,
  hour: 3600e3,
  day: 86_400e3,
};
/** This many spends in a window are kept one by one. Every call adds them up, so there are not more. */
const EXACT_SPENDS = 20;
/** Further spends in one slice of a window are kept as one amount, which leaves it when the last of them does. */
const SLICES = 120;

/** A charge, with the run whose policy raised it. */
export interface RunCharge extends Charge {
  run: string;
  /** From a policy in observe mode: it is counted, and never refused. */
  observed: boolean;
}

/** A budget by time belongs to no run, so all that use its name share it. */
function keyOf(name: string, per: Period, run: string): string {
  return `${per === "run" ? run : per}/${name}`;
}

function spendingIn(view: View, key: string, per: Period, now: number): Spending {
  return (view.get("spending", key) ?? []).filter(([at]) => at > now - WINDOWS[per]);
}

function leftOf(limit: string, spending: Spending): string {
  const left = spending.reduce((rest, [, amount]) => subtractDecimals(rest, amount), limit);
  return compareDecimals(left, "0") > 0 ? left : "0";
}

export function budgetLeft(view: View, name: string, { limit, per }: Budget, run: string, now: number): string {
  return leftOf(limit, spendingIn(view, keyOf(name, per, run), per, now));
}

/** A run and its ancestors may each charge the same budget for one call. It pays once: the most, under the least limit. */
export function mergeCharges(charges: readonly RunCharge[]): RunCharge[] {
  const merged = new Map<string, RunCharge>();
  for (const charge of charges) {
    const key = keyOf(charge.budget, charge.per, charge.run);
    const other = merged.get(key) ?? charge;
    const tighter =
      other.observed === charge.observed ? compareDecimals(charge.limit, other.limit) < 0 : other.observed;
    const amount = compareDecimals(charge.amount, other.amount) > 0 ? charge.amount : other.amount;
    merged.set(key, { ...(tighter ? charge : other), amount });
  }
  return [...merged.values()];
}

export function overspending(view: View, charge: RunCharge, now: number): Finding | undefined {
  const { budget, amount, limit, per, run } = charge;
  const spending = spendingIn(view, keyOf(budget, per, run), per, now);
  const left = leftOf(limit, spending);
  if (compareDecimals(amount, left) <= 0) return undefined;
  const blockedFrom = per === "run" ? undefined : lastInTheWay(spending, subtractDecimals(limit, amount));
  return budgetRefusal(charge, left, blockedFrom === undefined ? undefined : blockedFrom + WINDOWS[per] - now);
}

/** The time of the newest spend that must leave the window for the rest to fit in `room`, if waiting can help. */
function lastInTheWay(spending: Spending, room: string): number | undefined {
  if (compareDecimals(room, "0") < 0) return undefined;
  let left = room;
  return spending.findLast(([, amount]) => {
    left = subtractDecimals(left, amount);
    return compareDecimals(left, "0") < 0;
  })?.[0];
}

export function spend(tx: Tx, { budget, amount, per, run }: RunCharge, now: number): void {
  const key = keyOf(budget, per, run);
  const spending = spendingIn(tx, key, per, now);
  const slice = (at: number) => Math.floor(at / (WINDOWS[per] / SLICES));
  const last = spending.at(-1);
  // A clock that was put back must not let a spend leave before those made earlier.
  const at = Math.max(now, last?.[0] ?? now);
  const joins = last && (per === "run" || (spending.length >= EXACT_SPENDS && slice(last[0]) === slice(at)));
  if (joins) spending.splice(-1, 1, [at, addDecimals(last[1], amount)]);
  else spending.push([at, amount]);
  tx.put("spending", key, spending);
  tx.sync();
}
