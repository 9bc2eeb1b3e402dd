import { diffArrays } from "diff";
import type { Json } from "../base/json/value.ts";
import { writeJson } from "../base/json/write.ts";
import { type Difference, differencesOf } from "../base/pin-diff.ts";
import type { PinChange } from "../base/pins.ts";
import { visible } from "../base/text.ts";
import { paint, toolLabel } from "./output.ts";
import { spellLookAlikes } from "./request-lines.ts";

/** Past this many changed lines, a text is shown as taken out and put in whole. */
const MAX_EDITS = 500;

/** A server's text, with nothing that could hide from a reader or pass for something else. */
export const plainly = (text: string): string => spellLookAlikes(visible(text));

export function changeLines(change: PinChange): string[] {
  const { state, seenAt, reverted, cut, before } = change;
  const what = state === "late" ? "is new" : before ? "has changed" : "is new, and has changed since";
  const differences = differencesOf(change);
  const notes = [
    differences.length === 0 && before && "It differs only in a secret, which is masked.",
    reverted && "The server has since gone back to the pinned definition.",
    cut && "It is too large to show, so it cannot be accepted. `gatelatch pins forget` trusts the server afresh.",
  ];
  return [
    `${paint("bold", spellLookAlikes(toolLabel(change)))} ${what} ${paint("dim", `(seen ${seenAt})`)}`,
    ...differences.flatMap((difference) => [`  ${paint("cyan", plainly(difference.path))}`, ...valueLines(difference)]),
    ...notes.flatMap((note) => (note ? `  ${note}` : [])),
  ];
}

/** Every line stands behind a sign, so that none of it can pass for another field or tool. */
function valueLines({ before, after }: Difference): string[] {
  const areTexts = [before, after].every((value) => value === undefined || typeof value === "string");
  const split = (value: Json | undefined) =>
    value === undefined ? [] : areTexts ? String(value).split("\n") : [writeJson(value)];
  const [old, fresh] = [split(before), split(after)];
  const parts = diffArrays(old, fresh, { maxEditLength: MAX_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: fresh, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) =>
    value.map((line) => {
      if (added) return paint("green", `    + ${plainly(line)}`);
      return removed ? paint("red", `    - ${plainly(line)}`) : `    | ${plainly(line)}`;
    }),
  );
}
