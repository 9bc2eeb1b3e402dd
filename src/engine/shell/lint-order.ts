import { closest } from "../../base/suggest.ts";
import type { MilestoneData } from "../../policy/data.ts";
import { permitsSome } from "../../policy/lint/tools.ts";
import { shown, type Warning } from "../../policy/lint/warning.ts";
import { milestoneId, milestonesIn } from "../../policy/milestones.ts";
import type { Policy } from "../../policy/policy.ts";
import { compileCommand } from "../../policy/shell.ts";
import { ToolKey } from "../../policy/tool-key.ts";
import { covers } from "./covers.ts";
import { findProgram } from "./programs/index.ts";

/** Items of an `after` that no call can reach, so that what waits for them is refused for ever. */
export function lintOrder(policy: Policy): Warning[] {
  return milestonesIn(policy.data).flatMap((milestone): Warning[] => {
    const refusal = milestone.kind === "tool" ? toolRefusal(policy, milestone) : commandRefusal(policy, milestone);
    const why = refusal ?? (waitsForItself(policy, milestone) ? "it waits for itself. Break the circle." : undefined);
    const message = `${shown(milestone.value)} can never succeed first, because ${why}`;
    return why ? [{ code: "milestone_unreachable", rule: milestone.rule, message }] : [];
  });
}

function toolRefusal(policy: Policy, { value }: MilestoneData): string | undefined {
  const names = policy.data.tools.flat().map(({ pattern }) => pattern);
  if (value.includes(" ") && !names.includes(value)) {
    return `there is no such tool. For a command, write ${shown(`{ shell: ${value} }`)}.`;
  }
  if (permitsSome(policy, new ToolKey(value))) return undefined;
  const meant = closest(
    value,
    names.filter((name) => name !== value),
  );
  return `the policy denies that tool. ${meant ? `Did you mean ${shown(meant)}?` : "Allow it, or name another."}`;
}

function commandRefusal({ shell }: Policy, milestone: MilestoneData): string | undefined {
  if (!shell.parse) return "no tool has a field with the role `shell`. Give one that role.";
  const command = compileCommand(milestone);
  const denial = shell.deny.find((rule) => covers(rule, command));
  if (denial) return `${shown(denial.text)} in \`shell.deny\` (${denial.rule}) refuses it. Narrow that entry.`;
  const isListed = [...shell.allow, ...shell.ask].some((rule) => covers(rule, command));
  const mayBeRoutine = shell.routine && findProgram(command.program)?.standing !== undefined;
  if (shell.default.value !== "deny" || isListed || mayBeRoutine) return undefined;
  return "it is not under `shell.allow`. Add it there.";
}

function waitsForItself(policy: Policy, milestone: MilestoneData): boolean {
  const earlier = new Map(prerequisitesOf(policy, milestone).map((each) => [milestoneId(each), each]));
  for (const each of earlier.values()) {
    for (const next of prerequisitesOf(policy, each)) earlier.set(milestoneId(next), next);
  }
  return earlier.has(milestoneId(milestone));
}

function prerequisitesOf(policy: Policy, milestone: MilestoneData): readonly MilestoneData[] {
  if (milestone.kind === "shell") {
    const command = compileCommand(milestone);
    return policy.shell.after.flatMap((rule) => (covers(rule, command) ? rule.needs : []));
  }
  const { server, name, isExact } = new ToolKey(milestone.value);
  return isExact ? policy.toolRule(server, name).after : [];
}
