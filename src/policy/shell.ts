import type { ParsedScript } from "unbash";
import type { Verdict } from "../base/decision.ts";
import type { Placed, ShellData, ToolData } from "./data.ts";

/** One entry of `shell.allow`, `ask` or `deny`. */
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
  /** Absent unless some tool has a field with the role `shell`. */
  parse: ((source: string) => ParsedScript) | undefined;
}

const WORD = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;
const QUOTED = /'([^']*)'|"([^"]*)"/g;

export async function compileShell(data: ShellData, tools: readonly ToolData[]): Promise<ShellRules> {
  const compile = (list: Verdict) =>
    data[list].map(({ value, rule, folder }): CommandRule => {
      const [program = "", ...words] = (value.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2"));
      return { program, words, text: value.trim(), rule, folder };
    });
  const parse = tools.some(takesCommands) ? (await import("unbash")).parse : undefined;
  return { ...data, allow: compile("allow"), ask: compile("ask"), deny: compile("deny"), parse };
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
