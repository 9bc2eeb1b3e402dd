import { hash } from "node:crypto";
import { readFileSync } from "node:fs";

/** `npm run faults` runs the long forms, and prints their figures. */
export const IS_LONG = process.env.MODE === "long";
export const SEED = Number(process.env.SEED ?? 1);
export const TIMEOUT = IS_LONG ? 3_600_000 : 120_000;

export function report(name, figures) {
  if (IS_LONG) console.log(name, JSON.stringify(figures));
}

/** The seed fixes the choices that are drawn. The order in which processes meet is up to the machine. */
export function dice(seed) {
  let draws = 0;
  const below = (limit) => Number.parseInt(hash("sha256", `${seed} ${draws++}`).slice(0, 8), 16) % limit;
  return { below, pick: (list) => list[below(list.length)] };
}

/** The most memory that a process has held, in MiB. Linux only. */
export const peakOf = ({ pid }) =>
  Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024);

export function tally(names) {
  const counts = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}
