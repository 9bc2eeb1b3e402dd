import { resolve } from "node:path";
import { type Change, ownChange } from "./changes.ts";
import { readText } from "./config/file.ts";
import { foldersOf, presetOf } from "./known-servers.ts";
import {
  defaultPolicyPath,
  folderLayer,
  invitesAdditions,
  policyBehind,
  presetEntry,
  startingPolicy,
  withEntry,
} from "./policy-text.ts";

interface PolicyFile {
  before: string | undefined;
  after: string;
}

interface ServerFacts {
  name: string;
  words: string[];
  cwd: string | undefined;
  /** The policy that its proxy names, if it has one already. */
  installed: string | undefined;
}

/** Chooses each line's policy, and keeps track of the policy files that this calls for. */
export class Policies {
  readonly files = new Map<string, PolicyFile>();
  /** What the user could add to a policy that set-up may not. */
  readonly advice: string[] = [];
  /** For new lines. */
  readonly usual: string;
  private readonly chosen: string | undefined;
  private readonly layers = new Map<string, string>();

  /** A line keeps the policy that it names unless one is `chosen`, and new lines get the one `inUse`. */
  constructor(chosen: string | undefined, inUse: string | undefined) {
    this.chosen = chosen === undefined ? undefined : resolve(chosen);
    this.usual = this.chosen ?? inUse ?? defaultPolicyPath();
  }

  forLine(installed: string | undefined): string {
    const path = this.chosen ?? (installed && policyBehind(installed)) ?? this.usual;
    if (!this.files.has(path)) {
      const before = readText(path);
      if (before === undefined && path.endsWith(".json")) {
        throw new Error(`there is no policy at ${path}, and the one that set-up writes is YAML; name a .yaml file`);
      }
      this.files.set(path, { before, after: before ?? startingPolicy() });
    }
    return path;
  }

  forServer({ name, words, cwd, installed }: ServerFacts): string {
    const path = this.forLine(installed);
    const file = this.files.get(path) as PolicyFile;
    const preset = presetOf(words);
    if (!preset) return path;
    const entry = presetEntry(preset, name);
    const isNew = installed === undefined || file.before === undefined;
    if (!invitesAdditions(file.after)) {
      if (isNew && !file.after.includes(preset))
        this.advice.push(`For \`${name}\`, add this to \`extends\` in ${path}: ${entry}`);
      return path;
    }
    if (isNew) file.after = withEntry(file.after, entry);
    if (preset !== "filesystem") return path;
    const layer = folderLayer(path, foldersOf(words, cwd));
    this.layers.set(layer.path, layer.text);
    return layer.path;
  }

  changes(): Change[] {
    return [
      ...[...this.files].map(([path, { before, after }]) => ownChange(path, before, after)),
      ...[...this.layers].map(([path, text]) => ownChange(path, readText(path), text)),
    ].filter((change) => change !== undefined);
  }
}
