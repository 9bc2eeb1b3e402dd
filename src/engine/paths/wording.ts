import { visible } from "../../base/text.ts";
import type { PathRule, PathRules } from "../../policy/paths.ts";

const MAX_SHOWN = 160;
const MAX_LISTED = 5;

/** A long path keeps both its ends, since each says something. */
export function quote(text: string): string {
  const cut = text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN / 2)}…${text.slice(-MAX_SHOWN / 2)}` : text;
  return `\`${visible(cut)}\``;
}

/** Where a tool may read or write, as the end of a refusal. */
export function rootsAdvice(
  roots: readonly PathRule[],
  { places, unopened }: PathRules,
  list: "read" | "write",
): string {
  const ask = unopened
    ? `ask the user to start you in a project's folder: ${quote(unopened)} is too wide to be \`$PROJECT\`.`
    : `ask the user to add this one to \`paths.${list}\`.`;
  const names = [...new Set(roots.map(({ glob, place, entry }) => (glob ? entry.value : (places[place] as string))))];
  if (names.length === 0) return `It permits no place yet, so ${ask}`;
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "";
  return `Use a path in ${names.slice(0, MAX_LISTED).map(quote).join(", ")}${more}, or ${ask}`;
}
