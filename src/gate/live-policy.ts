import { dirname } from "node:path";
import { GatelatchError, messageOf } from "../base/errors.ts";
import { canonicalJson } from "../base/json/write.ts";
import { sha256 } from "../ledger/chain.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { compilePolicy } from "../policy/compile.ts";
import type { Policy } from "../policy/policy.ts";
import { sourceOf } from "./given-policy.ts";
import { PolicyCache, type Reading } from "./policy-cache.ts";
import { PolicyFiles } from "./policy-files.ts";
import { projectAt } from "./project.ts";

export interface GoodPolicy {
  policy: Policy;
  /** Names what was in force, presets and extended files included. */
  hash: string;
  error?: undefined;
}

export type LoadedPolicy = GoodPolicy | { error: GatelatchError };

/** A policy as its files stand now. One that breaks stays broken until it is mended: there is no falling back. */
export class LivePolicy {
  private readonly origin: PolicyOrigin;
  private readonly stateFolder: string | undefined;
  private files: PolicyFiles | undefined;
  private loaded: LoadedPolicy | undefined;
  private loading: Promise<void> | undefined;

  /** Without a state folder nothing is cached. */
  constructor(origin: PolicyOrigin, stateFolder?: string) {
    this.origin = origin;
    this.stateFolder = stateFolder;
  }

  /** The policy if it needs no loading, which is nearly always; the same object for as long as nothing changes. */
  ready(): LoadedPolicy | undefined {
    if (this.files?.changed()) this.files = undefined;
    return this.files && this.loaded;
  }

  async current(): Promise<LoadedPolicy> {
    for (;;) {
      const loaded = this.ready();
      if (loaded) return loaded;
      this.loading ??= this.load().finally(() => {
        this.loading = undefined;
      });
      await this.loading;
    }
  }

  async good(): Promise<GoodPolicy> {
    const loaded = await this.current();
    if (loaded.error) throw loaded.error;
    return loaded;
  }

  private async load(): Promise<void> {
    const folder = "path" in this.origin ? dirname(this.origin.path) : this.origin.folder;
    const files = new PolicyFiles(folder);
    try {
      const { data, hash } = await this.read(files);
      const projects = (this.origin.projects ?? [folder]).map(projectAt);
      this.loaded = { policy: await compilePolicy(data, projects), hash };
    } catch (cause) {
      const error =
        cause instanceof GatelatchError ? cause : new GatelatchError("policy_invalid", messageOf(cause), { cause });
      this.loaded = { error };
    }
    this.files = files;
  }

  private async read(files: PolicyFiles): Promise<Reading> {
    const { origin, stateFolder } = this;
    const cache = stateFolder && "path" in origin ? new PolicyCache(stateFolder, origin.path) : undefined;
    const recalled = cache?.recall(files);
    if (recalled) return recalled;
    files.forget();
    const { readPolicy } = await import("../policy/read.ts");
    const data = await readPolicy("path" in origin ? files.read(origin.path) : sourceOf(origin), files.follow);
    const reading = { data, hash: sha256(canonicalJson(data)).slice(0, 16) };
    cache?.keep(files, reading);
    return reading;
  }
}
