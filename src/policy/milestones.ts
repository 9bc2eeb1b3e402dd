import type { MilestoneData, PolicyData } from "./data.ts";
import { ToolKey } from "./tool-key.ts";

export function milestoneId({ kind, value }: MilestoneData): string {
  return `${kind}:${value.trim()}`;
}

/** Every item of every `after`. */
export function milestonesIn({ tools, shell }: PolicyData): MilestoneData[] {
  return [...tools.flat().flatMap(({ after }) => after ?? []), ...shell.after.flatMap(({ needs }) => needs)];
}

/** Finds the milestones that a tool reaches by succeeding. */
export function toolMilestones(policy: PolicyData): (server: string | undefined, tool: string) => string[] {
  const named = milestonesIn(policy).filter(({ kind }) => kind === "tool");
  const keys = [...new Map(named.map((entry) => [milestoneId(entry), new ToolKey(entry.value)]))];
  return (server, tool) => keys.filter(([, key]) => key.fit(server, tool, false) === "full").map(([id]) => id);
}
