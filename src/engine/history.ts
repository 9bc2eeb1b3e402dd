import type { Label } from "../base/labels.ts";
import type { MilestoneData } from "../policy/data.ts";
import { milestoneId } from "../policy/milestones.ts";
import type { Check, Subject } from "./check.ts";

/** Says how a tool bears on the calls before and after it. The ledger, which knows those calls, does the judging. */
export const checkHistory: Check = (subject) => {
  const { labels, after, milestones } = subject.tool;
  for (const { label, field, rule } of labels) addLabel(subject, label, field, rule);
  for (const needed of after) needEarlier(subject, needed, "tool", "This tool");
  for (const milestone of milestones) subject.milestones.push(milestone);
  return undefined;
};

export function addLabel({ labels }: Subject, label: Label, field: string, rule: string): void {
  if (!labels.some((other) => other.label === label)) labels.push({ label, field, rule });
}

/** `what` starts the message, and holds nothing that the agent sent. */
export function needEarlier({ needsEarlier }: Subject, needed: MilestoneData, field: string, what: string): void {
  const milestone = milestoneId(needed);
  if (needsEarlier.some((other) => other.milestone === milestone)) return;
  const advice =
    needed.kind === "tool"
      ? "Call that first."
      : "Run that first, with no `|`, `||` or `;` after it to hide a failure.";
  const message = `${what} may run only after \`${needed.value}\` has succeeded. ${advice}`;
  needsEarlier.push({ milestone, field, message, rule: needed.rule });
}
