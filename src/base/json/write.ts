import { ExactNumber, ExactNumberError } from "./value.ts";

/** `JSON.stringify` that also writes exact numbers. */
export function writeJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error instanceof ExactNumberError) return write(value, false);
    throw error;
  }
}

/** RFC 8785, except that a number which a double would change keeps all its digits. */
export function canonicalJson(value: unknown): string {
  return write(value, true);
}

export function sameJson(a: unknown, b: unknown): boolean {
  return a === b || canonicalJson(a) === canonicalJson(b);
}

function write(value: unknown, sorted: boolean): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (value instanceof ExactNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map((item) => write(item, sorted)).join(",")}]`;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  if (sorted) members.sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${write(member, sorted)}`).join(",")}}`;
}
