import { resolve } from "node:path";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { readText } from "../../gate/text-file.ts";
import { defaultPolicyPath } from "../places.ts";
import { type Change, ownChange } from "./changes.ts";
import { foldersOf, presetOf } from "./known-servers.ts";
import { folderLayer, invitesAdditions, policyBehind, presetEntry, startingPolicy, withEntry } from "./policy-text.ts";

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
      const before = readPolicy(path);
      this.files.set(path, { before, after: before ?? startingPolicy() });
    }
    return path;
  }

  forServer({ name, words, cwd, installed }: ServerFacts): string {
    const path = this.forLine(installed);
    const file = this.files.get(path) as PolicyFile;
    if (installed === undefined || file.before === undefined) this.addPreset(name, words, path);
    if (presetOf(words) !== "filesystem" || !invitesAdditions(file.after)) return path;
    const layer = folderLayer(path, foldersOf(words, cwd));
    this.layers.set(layer.path, layer.text);
    return layer.path;
  }

  /** `path` is one that `forLine` gave. */
  addPreset(server: string, words: string[], path: string): void {
    const preset = presetOf(words);
    if (!preset) return;
    const file = this.files.get(path) as PolicyFile;
    const entry = presetEntry(preset, server);
    if (invitesAdditions(file.after)) file.after = withEntry(file.after, entry);
    else if (!file.after.includes(preset))
      this.advice.push(`For \`${server}\`, add this to \`extends\` in ${path}: ${entry}`);
  }

  changes(): Change[] {
    return [
      ...[...this.files].map(([path, { before, after }]) => ownChange(path, before, after)),
      ...[...this.layers].map(([path, text]) => ownChange(path, readText(path), text)),
    ].filter((change) => change !== undefined);
  }
}

function readPolicy(path: string): string | undefined {
  try {
    const text = readText(path);
    if (text === undefined && path.endsWith(".json")) throw new Error("it is missing, and set-up writes only YAML");
    return text;
  } catch (error) {
    throw new GatelatchError("policy_invalid", `Cannot read the policy ${path}: ${messageOf(error)}.`);
  }
}
