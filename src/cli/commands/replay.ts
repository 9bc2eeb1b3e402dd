import { VERDICTS } from "../../base/decision.ts";
import { gistOf } from "../../base/json/leaves.ts";
import { plural, visible } from "../../base/text.ts";
import { tableResolver } from "../../gate/dns.ts";
import { thisDisk } from "../../gate/history/examine.ts";
import { stateFolder } from "../../gate/home.ts";
import { LivePolicy } from "../../gate/live-policy.ts";
import { type Group, Groups } from "../../gate/replay/groups.ts";
import { type Doubt, Replay, type Totals } from "../../gate/replay/replay.ts";
import { parseHost } from "../../policy/hosts.ts";
import type { Policy } from "../../policy/policy.ts";
import { jsonLine, paint, print, printPaced, toolLabel, violationLine } from "../output.ts";
import { policyPath, projectFolder } from "../places.ts";
import { readHosts } from "./authoring/input.ts";
import { type Past, type SourceOptions, withPast } from "./authoring/past.ts";

interface ReplayOptions extends SourceOptions {
  policy: string;
  project?: string;
  hosts?: string;
  json?: boolean;
}

const MAX_GROUPS_SHOWN = 25;
const DOUBTS: Record<Doubt, string> = {
  cut: "was cut in the record",
  masked: "was masked in the record",
  dns: "names a host that was refused for its address, and no name is looked up (see --hosts)",
  history: "needs an earlier call to have succeeded, and `after` is not replayed",
  pin: "may have been refused by a pinned schema, and pins are not replayed",
};
const ASSUMPTIONS = [
  "Paths were followed on this disk as it is now. No name was looked up: each counts as public unless --hosts lists it.",
  "Budgets were replayed from empty. Flows, `after`, pins and run state were not.",
];

export async function replay(options: ReplayOptions): Promise<void> {
  const world = { readDisk: thisDisk(stateFolder()), hosts: await hostsIn(options.hosts) };
  await withPast(options, async (past) => {
    const policyFor = policiesOf(policyPath(options.policy), options.project, past);
    // A broken policy is an error even if there is nothing to replay.
    await policyFor(undefined);
    const replayed = new Replay({ policyFor, world });
    const groups = new Groups();
    for await (const page of replayed.of(past.history)) {
      if (!options.json) for (const result of page) groups.add(result);
      else if (!(await printPaced(page.map(jsonLine)))) return;
    }
    if (options.json) print(jsonLine({ kind: "totals", ...replayed.totals, assumptions: ASSUMPTIONS }));
    else print(...describe(groups), ...summary(replayed.totals), ...ASSUMPTIONS.map((line) => paint("dim", line)));
  });
}

async function hostsIn(file: string | undefined): Promise<Map<string, string[]> | undefined> {
  if (file === undefined) return undefined;
  const table = await readHosts(file);
  const names = Object.keys(table).map((name) => parseHost(name)?.name ?? name);
  return new Map(Object.entries(await tableResolver(table)(names)));
}

function policiesOf(path: string, project: string | undefined, { statusOf }: Past) {
  const here = [projectFolder(project)];
  const byProjects = new Map<string, Promise<Policy>>();
  const byRun = new Map<string | undefined, Policy>();
  const load = async (run: string | undefined) => {
    const projects = (project === undefined && run !== undefined && (await statusOf(run))?.projects) || here;
    const key = JSON.stringify(projects);
    const loading = byProjects.get(key) ?? new LivePolicy({ path, projects }).good().then(({ policy }) => policy);
    byProjects.set(key, loading);
    byRun.set(run, await loading);
    return loading;
  };
  return (run: string | undefined) => byRun.get(run) ?? load(run);
}

function headingOf({ examples: [first] }: Group): string {
  return first.kind === "changed" ? `${first.before} → ${first.after}` : "cannot be judged";
}

function describe(groups: Groups): string[] {
  // What the new policy lets through comes first, since that is what can do harm.
  const changes = VERDICTS.flatMap((after) => VERDICTS.toReversed().map((before) => `${before} → ${after}`));
  const all = groups.list();
  const sections = [...changes, "cannot be judged"].flatMap((heading) => {
    const own = all.filter((group) => headingOf(group) === heading);
    if (own.length === 0) return [];
    const total = (some: Group[]) => some.reduce((sum, { count }) => sum + count, 0);
    const rest = total(own.slice(MAX_GROUPS_SHOWN));
    return [
      paint("bold", `${heading}: ${total(own)}`),
      ...own.slice(0, MAX_GROUPS_SHOWN).flatMap(groupLines),
      ...(rest > 0 ? [`  and ${rest} more; --json lists each`] : []),
      "",
    ];
  });
  return groups.ungrouped > 0 ? [...sections, `${groups.ungrouped} more fit no group; --json lists each.`] : sections;
}

function groupLines({ count, examples }: Group): string[] {
  const [first] = examples;
  const [violation] = first.kind === "changed" ? first.violations : [];
  const reason =
    first.kind === "unjudged"
      ? `${visible(first.field)} ${DOUBTS[first.why]}`
      : violation
        ? `${first.after === "allow" ? "no longer " : ""}${violationLine(violation)}`
        : "a person no longer has to approve it";
  return [
    `  ${count} × ${toolLabel(first)}: ${reason}`,
    ...examples.map((each) => {
      const gist = gistOf(each.args, each.kind === "changed" ? each.violations : [each]);
      return `      ${paint("dim", visible(`${each.run} #${each.seq}`))}  ${visible(gist)}`;
    }),
  ];
}

function summary({ decisions, same, changed, unjudged, skipped }: Totals): string[] {
  const state = skipped > 0 ? `, ${skipped} did not depend on the policy alone` : "";
  return [
    `${plural(decisions, "decision")}: ${changed} would change, ${same} would not, ${unjudged} cannot be judged${state}.`,
  ];
}
