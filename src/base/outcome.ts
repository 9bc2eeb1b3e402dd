/** What became of an admitted call. */
export const OUTCOMES = ["ok", "error", "input_required", "task", "cancelled", "not_sent", "lost"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Whether this settles what became of a call. A request for input does: the server said that it had not finished. */
export function isKnown(outcome: Outcome | undefined): boolean {
  return outcome !== undefined && outcome !== "lost" && outcome !== "cancelled" && outcome !== "task";
}
