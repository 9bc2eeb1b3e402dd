import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { sameJson, writeJson } from "../base/json/write.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { sha256 } from "../ledger/chain.ts";
import type { PolicyData } from "../policy/data.ts";
import type { PolicyFiles } from "./policy-files.ts";

export interface Reading {
  data: PolicyData;
  hash: string;
}

interface Cached extends Reading {
  installation: string;
  digests: [path: string, digest: string | undefined][];
}

/** Saves loading the YAML parser at each start. It only ever repeats what the same files and program gave before. */
export class PolicyCache {
  private readonly path: string;
  private readonly installation: string;

  constructor(stateFolder: string, policyPath: string) {
    this.path = join(stateFolder, "cache", `${sha256(policyPath).slice(0, 32)}.json`);
    const program = import.meta.filename;
    // The home folder decides which file `extends: ~/base.yaml` is.
    this.installation = `${program} ${statSync(program, { throwIfNoEntry: false })?.ctimeMs} ${homedir()}`;
  }

  recall(files: PolicyFiles): Reading | undefined {
    try {
      const { installation, digests, data, hash } = JSON.parse(readFileSync(this.path, "utf8")) as Cached;
      if (installation !== this.installation) return undefined;
      for (const [path] of digests) files.read(path);
      return sameJson(files.digests(), digests) ? { data, hash } : undefined;
    } catch {
      return undefined;
    }
  }

  /** A policy that holds a secret is not copied into the state folder. */
  keep(files: PolicyFiles, reading: Reading): void {
    const cached: Cached = { installation: this.installation, digests: files.digests(), ...reading };
    const text = writeJson(cached);
    if (maskText(text) !== text) return;
    const draft = `${this.path}.${process.pid}`;
    try {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      writeFileSync(draft, text, { mode: 0o600 });
      renameSync(draft, this.path);
    } catch {
      // The next start is merely slower.
    }
  }
}
