import { shown, type Warning } from "../../policy/lint/warning.ts";
import type { Policy } from "../../policy/policy.ts";
import { covers } from "./covers.ts";
import { lintOrder } from "./lint-order.ts";

const OUTRANKS = [
  ["allow", ["deny", "ask"]],
  ["ask", ["deny"]],
] as const;

/** The warnings that take knowledge of programs. */
export function lintShell(policy: Policy): Warning[] {
  return [...shadowedCommands(policy), ...lintOrder(policy)];
}

/** Entries under `shell` that never apply, because a stricter one matches all that they do. */
function shadowedCommands({ shell }: Policy): Warning[] {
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
