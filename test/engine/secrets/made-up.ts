const DIGITS = "0123456789";
const LOWER = "abcdefghijklmnopqrstuvwxyz";
const UPPER = LOWER.toUpperCase();
const ALPHABETS = {
  "": UPPER + LOWER + DIGITS,
  h: `${DIGITS}abcdef`,
  u: UPPER + DIGITS,
  l: LOWER + DIGITS,
  d: DIGITS,
  b: `${UPPER}${LOWER}${DIGITS}+/`,
};

/** Fills each `<36>`, `<h32>` or `<b64>` with seeded random characters, so that no token stands in the source. */
export function madeUp(template: string, seed = 1) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next = (size: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % size;
  };
  return template.replace(/<([huldb]?)(\d+)>/g, (_, kind, length) =>
    Array.from({ length: Number(length) }, () => ALPHABETS[kind][next(ALPHABETS[kind].length)]).join(""),
  );
}

export const armour = (edge: string, label: string) => `-----${edge} ${label}-----`;
