const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d)/g;

/** In milliseconds. A timer that is set for longer fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

export const DURATION = /^(?:\d{1,9}(?:\.\d{1,9})? ?(?:ms|s|m|h|d) ?){1,5}$/;
export const DURATION_HINT = "a duration with a unit, such as 500ms, 45s, 15m, 1h30m or 2d";

/** Milliseconds in text such as `45s` or `1h30m`, or undefined if it is not a duration. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(PART)) total += Number(amount) * UNITS[unit as keyof typeof UNITS];
  return Math.round(total);
}

/** The two largest units, rounded down: `14m59s`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.max(0, Math.floor(milliseconds))}ms`;
  const units = Object.entries(UNITS).filter(([, size]) => size <= milliseconds && size > 1);
  let rest = milliseconds;
  let text = "";
  for (const [unit, size] of units.slice(0, 2)) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text;
}
