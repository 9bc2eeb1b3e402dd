import type { Renewal } from "../../base/call.ts";
import { VERDICTS, type Verdict } from "../../base/decision.ts";
import { parseDuration } from "../../base/duration.ts";
import { LABELS, type Label } from "../../base/labels.ts";
import type {
  BudgetData,
  ExampleData,
  NetworkData,
  PathEntry,
  Placed,
  PolicyData,
  ShellData,
  ToolData,
} from "../data.ts";
import { hostEntryProblem } from "../network.ts";
import type { NotifyData } from "../notify.ts";
import { PATH_LISTS, type PathList, pathEntryProblem } from "../paths.ts";
import { commandEntryProblem } from "../shell.ts";
import { readMilestones } from "./milestones.ts";
import { readNotify } from "./notify.ts";
import type { ExampleEntry, PolicyFile } from "./schema.ts";
import type { Spot } from "./spot.ts";
import { readTool } from "./tools.ts";
import { isOn, readDecimal, readEntry, readObject, readSwitch } from "./values.ts";
import { BARE_TILDE } from "./wording.ts";

/** The settings that have one value. Each is absent if the file does not give it. */
export interface Settings {
  mode?: PolicyData["mode"];
  default?: PolicyData["default"];
  secrets?: PolicyData["secrets"];
  pins?: PolicyData["pins"];
  results?: PolicyData["results"];
  flows?: PolicyData["flows"];
  base?: PathEntry;
  outside?: PolicyData["paths"]["outside"];
  unrooted?: PolicyData["paths"]["unrooted"];
  shellDefault?: PolicyData["shell"]["default"];
  routine?: boolean;
  loopback?: PolicyData["shell"]["loopback"];
  lease?: number;
  renew?: Renewal;
  deadline?: number;
  /** Infinite when halting is off. */
  denials?: number;
  wait?: number;
  expires?: number;
}

/** What one file or preset says itself. */
export interface Layer {
  root: Spot<PolicyFile>;
  /** The layers that it extends directly. */
  extended: Layer[];
  settings: Settings;
  tools: ToolData[];
  paths: Partial<Record<PathList, PathEntry[]>>;
  shell: Partial<Record<Verdict | Label, PathEntry[]>>;
  after: ShellData["after"];
  network: Partial<Record<keyof NetworkData, Placed<Placed<string>[]>>>;
  budgets: Map<string, BudgetData>;
  notify: NotifyData;
  examples: ExampleData[];
}

export async function readLayer(root: Spot<PolicyFile>, extended: Layer[]): Promise<Layer> {
  const budgets = (root.get("budgets")?.members() ?? []).map(([name, budget]): [string, BudgetData] => [
    name,
    { limit: readDecimal(budget.required("limit")), per: budget.required("per").scalar, rule: budget.rule },
  ]);
  return {
    root,
    extended,
    settings: readSettings(root),
    tools: await Promise.all((root.get("tools")?.members() ?? []).map(([key, entry]) => readTool(key, entry))),
    paths: readPaths(root),
    shell: readCommands(root),
    after: readOrder(root),
    network: readNetwork(root),
    budgets: new Map(budgets),
    notify: readNotify(root),
    examples: (root.get("examples")?.items() ?? []).flatMap(readExample),
  };
}

function readSettings(root: Spot<PolicyFile>): Settings {
  const [run, approvals] = [root.get("run"), root.get("approvals")];
  const base = root.get("paths")?.get("base");
  const pins = root.get("pins");
  const halt = run?.get("halt");
  const halts = halt?.scalar === undefined;
  return {
    mode: root.get("mode")?.scalar,
    default: root.get("default")?.placed,
    secrets: readSwitch(root.get("secrets")),
    pins: pins && { value: isOn(pins) ? "on" : "off", rule: pins.rule },
    results: readSwitch(root.get("results")),
    flows: readSwitch(root.get("flows")),
    base: base && readPath("base", base),
    outside: root.get("paths")?.get("outside")?.placed,
    unrooted: root.get("paths")?.get("unrooted")?.placed,
    shellDefault: root.get("shell")?.get("default")?.placed,
    routine: root.get("shell")?.get("routine")?.scalar,
    loopback: root.get("shell")?.get("loopback")?.placed,
    lease: readLifetime(run?.get("lease"), "Leave `lease` out for no idle limit."),
    renew: run?.get("renew")?.scalar,
    deadline: readLifetime(run?.get("deadline"), "Leave `deadline` out for no limit."),
    denials: halts ? halt?.get("denials")?.scalar : Number.POSITIVE_INFINITY,
    wait: readDuration(approvals?.get("wait")),
    expires: readLifetime(approvals?.get("expires"), "Give a person time to answer, such as 15m."),
  };
}

function readDuration(spot: Spot<string | 0> | undefined): number | undefined {
  return spot && (parseDuration(spot.node.text) ?? 0);
}

function readLifetime(spot: Spot<string | 0> | undefined, advice: string): number | undefined {
  const milliseconds = readDuration(spot);
  if (milliseconds === 0) spot?.report(`With a limit of zero it would end as soon as it began. ${advice}`);
  return milliseconds;
}

function readPath(list: PathList | "base", entry: Spot<string>): PathEntry {
  entry.report(pathEntryProblem(list, entry.scalar));
  return readEntry(entry);
}

function readPaths(root: Spot<PolicyFile>): Layer["paths"] {
  const paths: Layer["paths"] = {};
  for (const list of PATH_LISTS) {
    const spot = root.get("paths")?.get(list);
    if (spot?.node.content === null && spot.node.text === "~") spot.report(BARE_TILDE);
    paths[list] = spot?.items().map((entry) => readPath(list, entry));
  }
  return paths;
}

function readCommands(root: Spot<PolicyFile>): Layer["shell"] {
  const shell: Layer["shell"] = {};
  const section = root.get("shell");
  for (const list of VERDICTS) shell[list] = section?.get(list)?.items().map(readCommand);
  for (const label of LABELS) shell[label] = section?.get("labels")?.get(label)?.items().map(readCommand);
  return shell;
}

function readCommand(entry: Spot<string>): PathEntry {
  entry.report(commandEntryProblem(entry.scalar));
  return readEntry(entry);
}

function readOrder(root: Spot<PolicyFile>): ShellData["after"] {
  return (root.get("shell")?.get("after")?.members() ?? []).map(([value, needs]) => {
    needs.reportKey(commandEntryProblem(value));
    const command = { value, rule: needs.rule, folder: root.reading.source.folder };
    return { command, needs: readMilestones(needs, "shell") ?? [] };
  });
}

function readNetwork(root: Spot<PolicyFile>): Layer["network"] {
  const network: Layer["network"] = {};
  for (const list of ["allow", "deny", "private", "http", "synthetic"] as const) {
    const spot = root.get("network")?.get(list);
    if (!spot) continue;
    const entries = spot.items();
    for (const entry of entries) entry.report(hostEntryProblem(list, entry.scalar));
    network[list] = { value: entries.map(({ placed }) => placed), rule: spot.rule };
  }
  return network;
}

function readExample(example: Spot<ExampleEntry>): ExampleData | [] {
  type Parts = NonNullable<ExampleEntry["call"]>;
  const part = <K extends keyof Parts>(key: K) => example.get("call")?.get(key) ?? example.get(key);
  const tool = (part("tool") ?? part("name"))?.scalar;
  const expect = (example.get("expect") ?? example.get("verdict"))?.scalar;
  if (tool === undefined || expect === undefined) {
    const explained = example.node.damaged || example.get("call")?.node.damaged;
    if (!explained) example.report("An example needs `tool` and `expect`, as in `{ tool: pay, expect: ask }`.");
    return [];
  }
  const args = readObject((part("args") ?? part("arguments"))?.members() ?? []);
  const cwd = part("cwd")?.scalar;
  const isRelative = cwd !== undefined && !/^(?:[/\\]|[A-Za-z]:)/.test(cwd);
  return {
    call: {
      tool,
      args,
      server: part("server")?.scalar,
      cwd: isRelative ? `${example.reading.source.folder}/${cwd}` : cwd,
    },
    expect,
    codes: (example.get("codes")?.items() ?? []).map(({ scalar }) => scalar),
    rule: example.rule,
  };
}
