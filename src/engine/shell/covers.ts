import type { CommandRule } from "../../policy/shell.ts";
import { OTHER, readLevels } from "./program.ts";
import { findProgram } from "./programs/index.ts";
import { fitOf, programName } from "./rules.ts";
import { literal } from "./value.ts";

/** Whether a rule matches every command that another entry does. */
export function covers(rule: CommandRule, entry: CommandRule): boolean {
  const name = programName(entry.program);
  if (programName(rule.program) !== name) return false;
  return fitOf(rule, readLevels(findProgram(name) ?? OTHER, entry.words.map(literal))) === "yes";
}
