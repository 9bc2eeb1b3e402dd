import { leavesOf } from "./json/leaves.ts";
import type { Json } from "./json/value.ts";
import { sameJson } from "./json/write.ts";
import type { PinChange } from "./pins.ts";

/** One value of a definition that was added, removed or changed. */
export interface Difference {
  /** Such as `description` or `inputSchema.properties.cc.type`. */
  path: string;
  before?: Json | undefined;
  after?: Json | undefined;
}

/** Empty if the two differ only in a secret, which is masked in both. */
export function differencesOf(change: Pick<PinChange, "before" | "after">): Difference[] {
  const [before, after] = [change.before ?? {}, change.after].map(
    (definition) => new Map(Object.entries(definition).flatMap(([key, value]) => leavesOf(value, key))),
  ) as [Map<string, Json>, Map<string, Json>];
  return [...new Set([...after.keys(), ...before.keys()])]
    .filter((path) => path !== "name")
    .filter((path) => before.has(path) !== after.has(path) || !sameJson(before.get(path), after.get(path)))
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}
