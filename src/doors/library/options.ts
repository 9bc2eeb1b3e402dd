import { badUsage } from "../../base/errors.ts";
import { closest } from "../../base/suggest.ts";

/** What `guard` and every adapter take. */
export const CALL_OPTIONS = ["server", "cwd", "context", "observe", "conversation", "wait", "onHold"];

/** A misspelt `parent` or `home` would otherwise put a run out of the operator's reach without a word. */
export function assertKnownOptions(owner: string, options: unknown, known: readonly string[]): void {
  const listed = `It takes an object with: ${known.join(", ")}.`;
  if (typeof options !== "object" || options === null) throw badUsage(`\`${owner}\` was given no options. ${listed}`);
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const meant = closest(unknown, known);
  throw badUsage(`\`${owner}\` has no option \`${unknown}\`. ${meant ? `Did you mean \`${meant}\`?` : listed}`);
}
