import { shorten } from "../../base/text.ts";

/** Something valid in a policy that cannot do what its author meant. */
export interface Warning {
  code:
    | "entry_shadowed"
    | "tool_denied"
    | "rule_never_true"
    | "rule_subsumed"
    | "budget_unused"
    | "milestone_unreachable"
    | "host_refused"
    | "path_refused"
    | "path_absolute"
    | "tool_unlisted"
    | "field_unlisted"
    | "field_missing";
  /** `file:line`. */
  rule: string;
  /** What is wrong and how to put it right. */
  message: string;
}

const MAX_SHOWN = 100;

/** A policy's own text in backticks, on one line and cut when long. */
export function shown(text: string): string {
  const line = text.trim().replace(/\s+/g, " ");
  return `\`${shorten(line, MAX_SHOWN)}\``;
}
