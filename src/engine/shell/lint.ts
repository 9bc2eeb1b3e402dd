import { shown, type Warning } from "../../policy/lint/warning.ts";
import type { Policy } from "../../policy/policy.ts";
import type { CommandRule } from "../../policy/shell.ts";
import { OTHER, readLevels } from "./program.ts";
import { findProgram } from "./programs/index.ts";
import { fitOf, programName } from "./rules.ts";
import { literal } from "./value.ts";

const OUTRANKS = [
  ["allow", ["deny", "ask"]],
  ["ask", ["deny"]],
] as const;

/** Entries under `shell` that never apply, because a stricter one matches all that they do. */
export function lintShell({ shell }: Policy): Warning[] {
  return OUTRANKS.flatMap(([list, stricter]) =>
    shell[list].flatMap((entry): Warning[] => {
      for (const other of stricter) {
        const winner = shell[other].find((rule) => covers(rule, entry));
        if (!winner) continue;
        const why = `${shown(winner.text)} in \`shell.${other}\` (${winner.rule}) wins over it`;
        const message = `${shown(entry.text)} in \`shell.${list}\` never applies, because ${why}. Narrow that entry, or remove this one.`;
        return [{ code: "entry_shadowed", rule: entry.rule, message }];
      }
      return [];
    }),
  );
}

function covers(rule: CommandRule, entry: CommandRule): boolean {
  const name = programName(entry.program);
  if (programName(rule.program) !== name) return false;
  return fitOf(rule, readLevels(findProgram(name) ?? OTHER, entry.words.map(literal))) === "yes";
}
