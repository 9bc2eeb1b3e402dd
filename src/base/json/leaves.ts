import { shorten } from "../text.ts";
import { ExactNumber, fieldPath, isJsonObject, type Json } from "./value.ts";

export type Leaf = [path: string, value: Json];

/** Every value that holds no other, empty lists and objects included, under the name that a violation gives it. */
export function leavesOf(value: Json, path: string): Leaf[] {
  const members = Array.isArray(value) ? [...value.entries()] : isJsonObject(value) ? Object.entries(value) : [];
  return members.length === 0
    ? [[path, value]]
    : members.flatMap(([key, member]) => leavesOf(member, fieldPath(path, key)));
}

/** Whether `path` is the field, or lies inside it. */
export function isWithin(path: string, field: string): boolean {
  return path === field || path.startsWith(`${field}.`) || path.startsWith(`${field}[`);
}

const GIST = { length: 140, values: 3 };

/** A line that tells a call from others of its tool: its first few values, starting with any that was objected to. */
export function gistOf(args: Json, violations: readonly { field: string }[]): string {
  const leaves = leavesOf(args, "args").filter(
    ([, value]) => value !== "" && (typeof value !== "object" || value instanceof ExactNumber),
  );
  const first = leaves.find(([path]) => violations.some(({ field }) => isWithin(path, field)));
  const rest = leaves.filter((leaf) => leaf !== first);
  const isBrief = ([, value]: Leaf) => String(value).length <= GIST.length && !String(value).includes("\n");
  const chosen = [...(first ? [first] : []), ...(first || rest.some(isBrief) ? rest.filter(isBrief) : rest)];
  const text = chosen
    .slice(0, GIST.values)
    .map(([, value]) => String(value).slice(0, GIST.length + 1))
    .join(" · ");
  return shorten(text, GIST.length);
}
