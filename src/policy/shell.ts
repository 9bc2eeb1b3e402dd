import type { ParsedScript } from "unbash";
import type { Verdict } from "../base/decision.ts";
import { LABELS, type Label } from "../base/labels.ts";
import type { MilestoneData, PathEntry, Placed, PolicyData, ShellData, ToolData } from "./data.ts";
import { milestoneId, milestonesIn } from "./milestones.ts";

/** A command as a policy names it, as in `shell.allow`. */
export interface CommandRule {
  program: string;
  words: string[];
  text: string;
  rule: string;
  /** The folder of the file that holds it, where a program given by a relative path starts. */
  folder: string;
}

export interface ShellRules extends Record<Verdict, CommandRule[]> {
  default: Placed<Verdict>;
  routine: boolean;
  loopback: ShellData["loopback"];
  labels: (CommandRule & { label: Label })[];
  after: (CommandRule & { needs: MilestoneData[] })[];
  /** The commands that some `after` names. */
  milestones: (CommandRule & { milestone: string })[];
  /** Absent unless some tool has a field with the role `shell`. */
  parse: ((source: string) => ParsedScript) | undefined;
}

const WORD = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;
const QUOTED = /'([^']*)'|"([^"]*)"/g;

export async function compileShell(policy: PolicyData): Promise<ShellRules> {
  const { shell: data, tools } = policy;
  const compile = (list: Verdict) => data[list].map(compileCommand);
  return {
    ...data,
    allow: compile("allow"),
    ask: compile("ask"),
    deny: compile("deny"),
    labels: LABELS.flatMap((label) => data.labels[label].map((entry) => ({ ...compileCommand(entry), label }))),
    after: data.after.map(({ command, needs }) => ({ ...compileCommand(command), needs })),
    milestones: milestonesIn(policy)
      .filter(({ kind }) => kind === "shell")
      .map((entry) => ({ ...compileCommand(entry), milestone: milestoneId(entry) })),
    parse: tools.flat().some(takesCommands) ? (await import("unbash")).parse : undefined,
  };
}

export function compileCommand({ value, rule, folder }: PathEntry): CommandRule {
  const [program = "", ...words] = (value.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2"));
  return { program, words, text: value.trim(), rule, folder };
}

function takesCommands({ roles, args }: ToolData): boolean {
  return Object.values(roles).includes("shell") || (args?.value.some(({ role }) => role === "shell") ?? false);
}

/** Syntax that other tools' rules have, and that here would match nothing. Quoted text is exempt. */
const UNSUPPORTED: readonly (readonly [RegExp, string])[] = [
  [/^\s*$/, "It is empty. Write a program and its leading words, such as `npm test`."],
  [/['"]/, "It has a quote that is never closed. Close it."],
  [/^\s*\w+\(/, "Write the command alone, with nothing around it, such as `npm test`."],
  [/\*/, "There are no wildcards: an entry already covers any further arguments. Remove the `*`."],
  [/[|&;<>()`\n]/, "An entry is one command, and each command of a chain is judged alone. Give each its own entry."],
  [/\$/, "Variables are not expanded. Write the word itself."],
  [/^\s*\w+=/, "An entry starts with its program. Remove the variable before it."],
  [/^\s*-/, "An entry starts with its program. Put that before the option."],
  [/,(?:\s|$)/, "It holds a comma. Give each command its own entry."],
];

/** Why an entry cannot be used and how to put it right, or undefined if it is sound. */
export function commandEntryProblem(text: string): string | undefined {
  const bare = text.trim().replace(QUOTED, "x");
  return UNSUPPORTED.find(([syntax]) => syntax.test(bare))?.[1];
}
