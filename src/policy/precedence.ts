import type { ToolKey } from "./tool-key.ts";

/** What one matching entry says about one setting. */
export interface Claim<T> {
  key: ToolKey;
  /** The index of the file or preset that holds the entry. */
  layer: number;
  value: T;
  /** Within a file, only the claims of the highest rank count. */
  rank: number;
  /** The entry names this very tool, and so replaces whatever its file inherits. */
  isExact: boolean;
}

/**
 * The values that stand for a setting, the strictest first. A file's own entries replace inherited ones if they name the tool exactly or
 * have the same key. The strictest of the rest decides, so that nothing inherited loosens what a file says.
 * `compare` is positive when its first value is the stricter.
 */
export function prevailing<T>(
  claims: readonly Claim<T>[],
  extended: readonly (readonly number[])[],
  compare: (a: T, b: T) => number,
): T[] {
  if (claims.length < 2) return claims.map(({ value }) => value);
  const settled = new Map<number, Claim<T>[]>();
  const standing = (layer: number): Claim<T>[] => {
    const known = settled.get(layer);
    if (known) return known;
    const own = claims.filter((claim) => claim.layer === layer);
    const top = own.reduce((highest, { rank }) => Math.max(highest, rank), 0);
    const inherited = [...new Set(extended[layer]?.flatMap(standing))].filter(
      ({ key }) => !own.some((claim) => claim.isExact || sameKey(claim.key, key)),
    );
    const result = [...own.filter(({ rank }) => rank === top), ...inherited];
    settled.set(layer, result);
    return result;
  };
  // Ties go by the keys themselves, so that the order of entries never shows.
  const sorted = standing(0).sort(
    (a, b) =>
      compare(b.value, a.value) || b.key.specificity - a.key.specificity || compareText(a.key.pattern, b.key.pattern),
  );
  return sorted.map(({ value }) => value);
}

function sameKey(a: ToolKey, b: ToolKey): boolean {
  return a.server === b.server && a.name === b.name;
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** A comparison for values listed from the loosest to the strictest. */
export function inOrder<T>(order: readonly T[]): (a: T, b: T) => number {
  return (a, b) => order.indexOf(a) - order.indexOf(b);
}
