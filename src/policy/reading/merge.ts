import { RENEWALS } from "../../base/call.ts";
import { BUILT_IN, VERDICTS, type Verdict } from "../../base/decision.ts";
import type { Label } from "../../base/labels.ts";
import type { BudgetData, NetworkData, PathEntry, PathsData, PolicyData } from "../data.ts";
import { FLOW_ACTIONS, SECRET_ACTIONS } from "../data.ts";
import { type NotifyData, programFiles, secretFiles } from "../notify.ts";
import type { Layer, Settings } from "./layer.ts";
import { quoted } from "./wording.ts";

const DEFAULTS = { denials: 10, wait: 45_000, expires: 900_000 };

/** One policy from a file and all that it extends. `layers` has each of them once, and `top` first. */
export function mergeLayers(top: Layer, layers: Layer[]): PolicyData {
  /** The lowest rank is the strictest. */
  const setting = <K extends keyof Settings>(key: K, rank: (value: NonNullable<Settings[K]>) => number) =>
    standing(top, ({ settings }) => settings[key] ?? undefined).sort((a, b) => rank(a) - rank(b))[0];
  const least = (key: "lease" | "deadline" | "denials" | "wait" | "expires") => setting(key, (value) => value);
  const strictest = ({ value }: { value: Verdict }) => -VERDICTS.indexOf(value);
  const offLast = ({ value }: { value: string }) => Number(value === "off");
  const commands = (list: Verdict | Label) => layers.flatMap(({ shell }) => shell[list] ?? []);
  const denials = least("denials") ?? DEFAULTS.denials;
  const renew = setting("renew", (renewal) => RENEWALS.indexOf(renewal));
  if (renew === "supervisor" && least("lease") === undefined) {
    const spot = layers
      .find(({ settings }) => settings.renew === renew)
      ?.root.get("run")
      ?.get("renew");
    spot?.report("There is no lease to renew. Add one, such as `lease: 10s`.");
  }
  const notify = mergeNotify(top);
  return {
    files: [...layers.flatMap(({ root }) => root.reading.source.path ?? []), ...programFiles(notify)],
    mode: setting("mode", (mode) => (mode === "enforce" ? 0 : 1)) ?? "enforce",
    default: setting("default", ({ value }) => (value === "deny" ? 0 : 1)) ?? {
      value: "deny",
      rule: top.root.get("tools")?.rule ?? BUILT_IN,
    },
    tools: layers.map(({ tools }) => tools),
    extended: layers.map(({ extended }) => extended.map((layer) => layers.indexOf(layer))),
    paths: {
      ...mergePaths(top, layers, notify),
      outside: setting("outside", strictest),
      unrooted: setting("unrooted", strictest),
    },
    network: mergeNetwork(layers),
    shell: {
      default: setting("shellDefault", strictest) ?? { value: "ask", rule: BUILT_IN },
      allow: commands("allow"),
      ask: commands("ask"),
      deny: commands("deny"),
      labels: byLabel(commands),
      after: layers.flatMap(({ after }) => after),
      routine: setting("routine", Number) ?? false,
      loopback: setting("loopback", strictest),
    },
    secrets: setting("secrets", ({ value }) => -SECRET_ACTIONS.indexOf(value)) ?? { value: "deny", rule: BUILT_IN },
    pins: setting("pins", offLast) ?? { value: "on", rule: BUILT_IN },
    results: setting("results", offLast) ?? { value: "mask", rule: BUILT_IN },
    flows: setting("flows", ({ value }) => -FLOW_ACTIONS.indexOf(value)) ?? { value: "ask", rule: BUILT_IN },
    budgets: mergeBudgets(top, layers),
    run: {
      lease: least("lease"),
      renew,
      deadline: least("deadline"),
      halt: Number.isFinite(denials) ? { denials } : undefined,
    },
    approvals: { wait: least("wait") ?? DEFAULTS.wait, expires: least("expires") ?? DEFAULTS.expires },
    notify,
    examples: layers.flatMap(({ examples }) => examples),
  };
}

/** The values of a setting that no extending file has replaced. Files extended side by side can give several. */
function standing<T>(top: Layer, read: (layer: Layer) => T | undefined): T[] {
  const values: T[] = [];
  const reached = new Set([top]);
  for (const layer of reached) {
    const value = read(layer);
    if (value !== undefined) values.push(value);
    else for (const next of layer.extended) reached.add(next);
  }
  return values;
}

/** For settings that have no stricter value, such as a folder: files side by side must agree. */
function agreed<T extends { rule: string }>(
  top: Layer,
  name: string,
  read: (layer: Layer) => T | undefined,
): T | undefined {
  const [first, ...others] = standing(top, read);
  const meaning = (value: T | undefined) => JSON.stringify({ ...value, rule: undefined });
  const other = others.find((value) => meaning(value) !== meaning(first));
  if (first && other) {
    top.root.get("extends")?.reportKey(`${first.rule} and ${other.rule} disagree on ${name}. Set it in this file.`);
  }
  return first;
}

function byLabel(list: (label: Label) => PathEntry[]): Record<Label, PathEntry[]> {
  return { private: list("private"), untrusted: list("untrusted"), outbound: list("outbound") };
}

function mergeNotify(top: Layer): NotifyData {
  const desktop = standing(top, ({ notify }) => notify.desktop);
  return {
    desktop: desktop.length > 0 ? desktop.includes(true) : undefined,
    webhook: agreed(top, "`notify.webhook`", ({ notify }) => notify.webhook),
    command: agreed(top, "`notify.command`", ({ notify }) => notify.command),
  };
}

function mergePaths(top: Layer, layers: Layer[], notify: NotifyData): PathsData {
  const rooted = layers.find(({ paths }) => paths.read ?? paths.write);
  const joined = (list: keyof Layer["paths"]) => layers.flatMap(({ paths }) => paths[list] ?? []);
  return {
    rooted: rooted !== undefined,
    rule: (rooted ?? top).root.get("paths")?.rule ?? BUILT_IN,
    read: joined("read"),
    write: joined("write"),
    deny: [...joined("deny"), ...secretFiles(notify)],
    ask: joined("ask"),
    labels: byLabel(joined),
    base: agreed(top, "`paths.base`", ({ settings }) => settings.base),
  };
}

function mergeNetwork(layers: Layer[]): NetworkData {
  const joined = (list: keyof NetworkData) => layers.flatMap(({ network }) => network[list]?.value ?? []);
  const allow = layers.find(({ network }) => network.allow)?.network.allow;
  return {
    allow: allow && { value: joined("allow"), rule: allow.rule },
    deny: joined("deny"),
    private: joined("private"),
    http: joined("http"),
    synthetic: joined("synthetic"),
  };
}

function mergeBudgets(top: Layer, layers: Layer[]): Record<string, BudgetData> {
  const names = new Set(layers.flatMap(({ budgets }) => [...budgets.keys()]));
  return Object.fromEntries(
    [...names].flatMap((name) => {
      const budget = agreed(top, `the budget ${quoted(name)}`, ({ budgets }) => budgets.get(name));
      return budget ? [[name, budget]] : [];
    }),
  );
}
