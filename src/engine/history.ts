import type { Label, Labelled } from "../base/labels.ts";
import type { MilestoneData } from "../policy/data.ts";
import { milestoneId } from "../policy/milestones.ts";
import type { Check, Subject } from "./check.ts";

const MAX_FIELD = 200;

/** Says how a tool bears on the calls before and after it. The ledger, which knows those calls, does the judging. */
export const checkHistory: Check = (subject) => {
  const { labels, after, milestones } = subject.tool;
  for (const labelled of labels) addLabel(subject, labelled);
  for (const needed of after) needEarlier(subject, needed, "tool", "This tool");
  for (const milestone of milestones) subject.milestones.push(milestone);
  return undefined;
};

export function hasLabel({ labels }: Subject, label: Label): boolean {
  return labels.some((other) => other.label === label);
}

export function addLabel(subject: Subject, { label, field, rule }: Labelled): void {
  if (!hasLabel(subject, label)) subject.labels.push({ label, field: fitToKeep(subject, field), rule });
}

/** `what` starts the message, and holds nothing that the agent sent. */
export function needEarlier(subject: Subject, needed: MilestoneData, field: string, what: string): void {
  const milestone = milestoneId(needed);
  if (subject.needsEarlier.some((other) => other.milestone === milestone)) return;
  const advice =
    needed.kind === "tool"
      ? "Call that first."
      : "Run exactly that first, in the foreground, with no `|`, `||` or `;` after it to hide a failure.";
  const message = `${what} may run only after \`${needed.value}\` has succeeded. ${advice}`;
  subject.needsEarlier.push({ milestone, field: fitToKeep(subject, field), message, rule: needed.rule });
}

/** A field's path is made of keys that the agent chose. */
function fitToKeep({ holdsSecret }: Subject, field: string): string {
  return field.length > MAX_FIELD || (holdsSecret && field !== "tool") ? "args" : field;
}
