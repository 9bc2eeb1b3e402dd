import { messageOf } from "../base/errors.ts";
import { LABELS } from "../base/labels.ts";
import { closest } from "../base/suggest.ts";
import type { PolicyData, PolicySource, ToolData } from "./data.ts";
import { PolicyError, type Problem } from "./errors.ts";
import { PRESETS } from "./presets/index.ts";
import { conform } from "./reading/conform.ts";
import { readDocument } from "./reading/document.ts";
import { type Layer, readLayer } from "./reading/layer.ts";
import { mergeLayers } from "./reading/merge.ts";
import { checkObservers } from "./reading/observers.ts";
import { type PolicyFile, policyFile } from "./reading/schema.ts";
import { type Node, Reading, Spot } from "./reading/spot.ts";
import { isOn } from "./reading/values.ts";
import { advise, quoted } from "./reading/wording.ts";

/** Reads the file that `reference` names in the `extends` of `from`, and throws if it cannot. */
export type LoadSource = (from: PolicySource, reference: string) => PolicySource;

type Extension = string | { preset: string; server?: string; labels?: "on" | "off" | boolean };

const MAX_FILES = 100;

/** Reads and checks a policy and all that it extends. A `PolicyError` lists every problem found. */
export async function readPolicy(source: PolicySource, load: LoadSource): Promise<PolicyData> {
  const reader = new PolicyReader(load);
  const top = await reader.read(source);
  const data = top && reader.merge(top);
  // Only a sound policy can be compiled, which it takes to tell what a tool is allowed.
  if (data && reader.problems().length === 0) await checkObservers(data, reader.all);
  const problems = reader.problems();
  if (!data || problems.length > 0) throw new PolicyError(problems);
  return data;
}

class PolicyReader {
  private readonly load: LoadSource;
  private readonly readings: Reading[] = [];
  /** Every source in the order first met. It has no layer while it is open, or if it is unreadable. */
  private readonly layers = new Map<string, Layer | undefined>();
  private readonly open = new Set<string>();
  /** Whether everything that could declare a budget has been read. */
  private complete = true;
  /** Presets' entries whose rules stand in for roots. */
  private readonly untilRooted: ToolData[] = [];
  /** For each preset, whether any mention of it keeps its labels. */
  private readonly labelled = new Map<Layer, boolean>();

  constructor(load: LoadSource) {
    this.load = load;
  }

  async read(source: PolicySource): Promise<Layer | undefined> {
    const id = identify(source);
    if (this.layers.has(id)) return this.layers.get(id);
    this.layers.set(id, undefined);
    const reading = new Reading(source);
    this.readings.push(reading);
    const root = readRoot(reading);
    if (!root) return undefined;
    this.open.add(id);
    const extended: Layer[] = [];
    for (const entry of root.get("extends")?.items() ?? []) {
      const layer = await this.follow(entry);
      if (layer) extended.push(layer);
      else this.complete = false;
    }
    this.open.delete(id);
    if (root.get("extends")?.node.damaged || root.get("budgets")?.node.damaged) this.complete = false;
    const layer = await readLayer(root, extended);
    this.layers.set(id, layer);
    return layer;
  }

  get all(): Layer[] {
    return [...this.layers.values()].filter((layer) => layer !== undefined);
  }

  merge(top: Layer): PolicyData {
    const layers = this.all;
    for (const [preset, isLabelled] of this.labelled) if (!isLabelled) dropLabels(preset);
    const data = mergeLayers(top, layers);
    if (data.paths.rooted) for (const tool of this.untilRooted) tool.rules = [];
    if (this.complete) for (const { root } of layers) checkSpending(root, new Set(Object.keys(data.budgets)));
    return data;
  }

  problems(): Problem[] {
    const inOrder = this.readings.flatMap(({ problems }) =>
      problems.sort((a, b) => a.line - b.line || a.column - b.column),
    );
    // An alias repeats the faults of what it stands for.
    return [...new Map(inOrder.map((problem) => [JSON.stringify(problem), problem])).values()];
  }

  private async follow(entry: Spot<Extension>): Promise<Layer | undefined> {
    if (this.layers.size >= MAX_FILES) {
      entry.report(`A policy can be made of at most ${MAX_FILES} files and presets. Extend fewer.`);
      return undefined;
    }
    const reference = entry.scalar;
    if (reference === undefined) {
      const labels = entry.get("labels");
      return this.followPreset(entry.required("preset"), entry.get("server"), !labels || isOn(labels));
    }
    if (!/[./\\]/.test(reference)) return this.followPreset(new Spot(entry.node, entry.reading));
    let source: PolicySource;
    try {
      source = this.load(entry.reading.source, reference);
    } catch (error) {
      entry.report(`This file cannot be extended: ${messageOf(error)}`);
      return undefined;
    }
    if (!this.open.has(identify(source))) return this.read(source);
    entry.report(`This leads back to \`${source.name}\`, so the files extend each other in a circle. Remove it.`);
    return undefined;
  }

  private async followPreset(name: Spot<string>, server?: Spot<string>, isLabelled = true): Promise<Layer | undefined> {
    const preset = PRESETS.get(name.scalar);
    if (!preset) {
      const advice = advise(name.scalar, [...PRESETS.keys()]);
      name.report(
        `There is no preset ${quoted(name.scalar)}. ${advice} For a file, give its path, such as ./base.yaml.`,
      );
      return undefined;
    }
    if (server?.scalar.includes("/")) server.report("A server's name cannot hold `/` here. Put `*` in its place.");
    const source = { text: preset.text, name: `${name.scalar} preset`, folder: name.reading.source.folder };
    const layer = await this.read(server ? { ...source, name: `${source.name} for ${server.scalar}` } : source);
    if (layer) this.labelled.set(layer, isLabelled || this.labelled.get(layer) === true);
    for (const tool of layer?.tools ?? []) {
      if (preset.untilRooted.includes(tool.pattern)) this.untilRooted.push(tool);
      if (!server && name.scalar === "coding-agent") tool.serverless = true;
      if (server && !tool.pattern.includes("/")) tool.pattern = `${server.scalar}/${tool.pattern}`;
    }
    return layer;
  }
}

function dropLabels({ tools, shell }: Layer): void {
  for (const tool of tools) tool.labels = undefined;
  for (const label of LABELS) shell[label] = undefined;
}

function identify({ path, folder, name }: PolicySource): string {
  return path ?? `${folder}\0${name}`;
}

function readRoot(reading: Reading): Spot<PolicyFile> | undefined {
  const document = readDocument(reading);
  if (!document) return undefined;
  const { content, at } = document;
  if (!(content instanceof Map)) {
    const fault = content === null ? "This file is empty" : "This file is not a map of `key: value` settings";
    reading.report(at, `${fault}. A policy starts with \`version: 1\`.`);
    return undefined;
  }
  // A missing or wrong version is reported once, and must not hide the file's other problems.
  const version: Node = { content: 1, text: "1", at };
  const checked =
    conform(policyFile, document, "A policy", reading) ??
    conform(policyFile, { ...document, content: new Map(content).set("version", version) }, "A policy", reading);
  return checked && new Spot(checked, reading);
}

function checkSpending(root: Spot<PolicyFile>, budgets: Set<string>): void {
  for (const [, tool] of root.get("tools")?.members() ?? []) {
    for (const [name, amount] of tool.get("spend")?.members() ?? []) {
      if (budgets.has(name)) continue;
      const meant = closest(name, budgets);
      const advice = meant
        ? `Did you mean ${quoted(meant)}?`
        : "Declare it under `budgets`, with a `limit` and a `per`.";
      amount.reportKey(`There is no budget ${quoted(name)}. ${advice}`);
    }
  }
}
