import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** GATELATCH_BUILD names another bundle than dist/, such as that of an older commit. */
export const CLI = resolve(process.env.GATELATCH_BUILD ?? join(import.meta.dirname, "../../dist"), "cli.js");

export const GATELATCH = [process.execPath, CLI];

/** The command line of one of the small programs in this folder. */
export const script = (name: string) => [process.execPath, join(import.meta.dirname, `${name}.mjs`)];

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export function ratio(value: number, baseline: number): number {
  return Number((value / baseline).toFixed(2));
}

export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median of one side's time over the other's. They take turns, to share the noise. */
export async function inTurns(rounds: number, own: () => Promise<number>, baseline: () => Promise<number>) {
  const ratios: number[] = [];
  while (ratios.length < rounds) ratios.push(ratio(await own(), await baseline()));
  return median(ratios);
}

export async function inScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "gatelatch-bench-")));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Only what a program needs, since a variable such as NODE_EXTRA_CA_CERTS slows every start. */
export function plainEnvironment(folder: string): Record<string, string> {
  return {
    PATH: process.env.PATH ?? "",
    HOME: folder,
    GATELATCH_HOME: join(folder, "state"),
    GATELATCH_DESKTOP: "off",
  };
}
