import type { Judgement, Label, Policy } from "../../engine/index.ts";
import { milestoneId, milestonesIn } from "../../policy/milestones.ts";

/** How a call bears on others in its conversation. The workbench judges each call alone, so it can only say so. */
export interface Bearing {
  name: Label | "after" | "milestone";
  field: string;
  message: string;
  rule: string;
}

export function bearingsOf(
  { labels = [], needsEarlier = [], milestones = [] }: Judgement,
  { data }: Policy,
): Bearing[] {
  const fate = data.flows.value === "deny" ? "is refused" : "asks";
  const meanings: Record<Label, string> = {
    private: "It takes private material into the conversation.",
    untrusted: "It takes in material that strangers may have written.",
    outbound: `It could send data out, so it ${fate} once the conversation holds both private and untrusted material.`,
  };
  const reached = milestonesIn(data).filter((each) => milestones.includes(milestoneId(each)));
  return [
    ...labels.map(({ label, field, rule }): Bearing => ({ name: label, field, rule, message: meanings[label] })),
    ...needsEarlier.map(({ field, rule, message }): Bearing => ({ name: "after", field, rule, message })),
    ...reached.map(({ value, rule }): Bearing => {
      return {
        name: "milestone",
        field: "tool",
        rule,
        message: `If it succeeds, what waits for \`${value}\` may run.`,
      };
    }),
  ];
}
