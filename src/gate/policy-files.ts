import { readFileSync, type Stats, statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { GatelatchError, messageOf } from "../base/errors.ts";
import { sha256 } from "../ledger/chain.ts";
import type { PolicySource } from "../policy/data.ts";
import { withHome } from "./with-home.ts";

const MAX_BYTES = 16 << 20;

interface Sighting {
  stats: Stats | undefined;
  /** Of the text, or absent if it could not be read. */
  digest: string | undefined;
  /** Read so soon after an edit that a second edit could leave the same timestamps. */
  racy: boolean;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function readText(path: string, stats: Stats | undefined): string {
  if (!stats) throw new Error("there is no such file");
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES >> 20} MiB`);
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("it is not UTF-8 text; save it as UTF-8");
  }
}

function sight(path: string): Sighting & { text?: string; failure?: string } {
  const now = Date.now();
  const stats = statOf(path);
  const changedAt = stats?.ctimeMs ?? 0;
  // Round times are the mark of a file system that keeps them coarsely.
  const tick = changedAt % 10 === 0 ? 2100 : 30;
  const racy = Math.abs(now - changedAt) < tick;
  try {
    const text = readText(path, stats);
    return { stats, racy, digest: sha256(text), text };
  } catch (error) {
    // The failure may pass with no change to the file, as running out of descriptors does.
    return { stats, racy: true, digest: undefined, failure: messageOf(error) };
  }
}

/** Reads the files of one policy, and can then tell cheaply whether any has changed. */
export class PolicyFiles {
  private readonly folder: string;
  private readonly seen = new Map<string, Sighting>();

  /** Files are named in rules by their path from `folder`. */
  constructor(folder: string) {
    this.folder = folder;
  }

  read(path: string): PolicySource {
    const { text, failure, ...sighting } = sight(path);
    this.seen.set(path, sighting);
    if (text === undefined) throw new GatelatchError("policy_invalid", `Cannot read the policy ${path}: ${failure}.`);
    return { text, path, name: relative(this.folder, path), folder: dirname(path) };
  }

  /** Follows an `extends` entry. */
  readonly follow = (from: PolicySource, reference: string): PolicySource =>
    this.read(resolve(from.folder, withHome(reference)));

  forget(): void {
    this.seen.clear();
  }

  digests(): [path: string, digest: string | undefined][] {
    return [...this.seen].map(([path, { digest }]) => [path, digest]);
  }

  changed(): boolean {
    for (const [path, before] of this.seen) {
      if (!before.racy && sameFile(before.stats, statOf(path))) continue;
      const { stats, digest, racy } = sight(path);
      if (digest !== before.digest) return true;
      this.seen.set(path, { stats, digest, racy });
    }
    return false;
  }
}

function sameFile(a: Stats | undefined, b: Stats | undefined): boolean {
  return a?.ino === b?.ino && a?.ctimeMs === b?.ctimeMs && a?.mtimeMs === b?.mtimeMs && a?.size === b?.size;
}
