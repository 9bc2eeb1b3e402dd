import type { Violation } from "../../base/decision.ts";
import type { LedgerRecord } from "../../ledger/record.ts";
import { isByRule, isOfTheMoment, isUnlisted } from "../history/objections.ts";
import type { PastDecision } from "../history/past-call.ts";

/**
 * What a decision is good for.
 * - `free`: it ran, and nothing but a missing entry stood in its way.
 * - `approved`: it ran because a person said so.
 * - `rejected`, `ruled-out`: a person or one of their rules was against it, so the new policy must not let it pass.
 * - `built-in`: a check that every policy has was against it.
 * - `not-run`: it was refused for want of an entry or by the run's state, or was never answered.
 * - `repeat`: another record stands for the same call.
 */
export type Standing = "free" | "approved" | "rejected" | "ruled-out" | "built-in" | "not-run" | "repeat";

/** What people answered. It is gathered first, since an answer comes after its request. */
export class Answers {
  private readonly asks = new Map<string, readonly Violation[]>();
  private readonly answers = new Map<string, LedgerRecord["kind"]>();

  note(record: LedgerRecord): void {
    const id = "request" in record ? record.request : undefined;
    if (id === undefined) return;
    if (record.kind !== "decision") this.answers.set(id, record.kind);
    else if (record.verdict === "ask") this.asks.set(id, record.violations);
  }

  standingOf({ verdict, violations, request, approvedBy, continues }: PastDecision): Standing {
    if (continues !== undefined) return "repeat";
    if (approvedBy !== undefined) return violations.every(isUnlisted) ? "approved" : objected(violations);
    if (violations.some(({ code }) => code === "rejected")) return "rejected";
    if (verdict === "ask") {
      const answer = this.answers.get(request ?? "");
      if (answer === "approve" || answer === "always") return "repeat";
      if (answer === "reject") return "rejected";
    }
    if (violations.every(isUnlisted)) return verdict === "allow" ? "free" : "not-run";
    const isOnlyState = violations.every((each) => isUnlisted(each) || isOfTheMoment(each));
    return isOnlyState && verdict !== "allow" ? "not-run" : objected(violations);
  }

  /** Why a call was put to a person, or refused. Nothing, if its request is not among the records. */
  objectionsTo({ request, grant, violations }: PastDecision): readonly Violation[] {
    const id = request ?? grant;
    if (id !== undefined) return this.asks.get(id) ?? [];
    // A budget that was used up is no objection to the call.
    return violations.filter((each) => !isUnlisted(each) && !isOfTheMoment(each) && each.code !== "budget_exceeded");
  }
}

export function objected(violations: readonly Violation[]): Standing {
  return violations.every((each) => isUnlisted(each) || isByRule(each)) ? "ruled-out" : "built-in";
}
