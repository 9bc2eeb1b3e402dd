import { GatelatchError } from "../../base/errors.ts";
import { HOOK_HOSTS, HOSTS, type Host, isHookHost } from "../../base/hosts.ts";
import { plural, visible } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { LivePolicy } from "../../gate/live-policy.ts";
import { shellLine } from "../commands/authoring/wiring.ts";
import { confirm, hasTerminal } from "../confirm.ts";
import { paint, print } from "../output.ts";
import { type Change, storeChanges } from "./changes.ts";
import { findHook, hasPostHook } from "./hooks.ts";
import { thisLaunch } from "./launch.ts";
import { knownPlacesOf, namedPlace, type Place, presentHosts } from "./places.ts";
import { leftAlone, openDrafts, Plan } from "./plan.ts";
import { choosePost } from "./post-choice.ts";
import { printSnippets } from "./print.ts";
import { PROFILES } from "./profiles.ts";
import { findServers } from "./servers.ts";
import { hookSwitch } from "./switches.ts";

interface SetupOptions {
  config?: string;
  policy?: string;
  yes?: boolean;
  undo?: boolean;
  print?: boolean;
  post?: boolean;
}

const say = (...lines: string[]) => print(...lines.map((line) => visible(maskText(line))));

export async function setup(host: Host | undefined, options: SetupOptions): Promise<void> {
  const hosts = host ? [host] : options.undo ? [...HOSTS] : presentHosts();
  const places = options.config === undefined ? hosts.flatMap(knownPlacesOf) : [namedPlace(options.config, host)];
  if (options.undo) return undo(places, host ? [host] : HOSTS, options);
  if (process.env.GATELATCH_URL) {
    throw new GatelatchError("bad_usage", "GATELATCH_URL is set, and set-up wires hosts to local state. Unset it.");
  }
  if (hosts.length === 0 && places.length === 0) {
    throw new GatelatchError("not_found", `Found no host here. To set one up anyway, name it: ${HOSTS.join(", ")}.`);
  }
  const plan = new Plan(places, options);
  await checkPolicies(plan);
  plan.notes.push(...plan.policies.advice);
  if (host && options.print && !plan.drafts.some(({ before }) => findServers(before).length > 0))
    plan.notes.push(noServers(host, plan));
  const own = [...plan.policies.changes(), ...storeChanges(), ...choosePost(hookedHosts(plan), options.post)];
  const edits = plan.drafts.flatMap((draft) => draft.wired() ?? []);
  if (options.print) {
    printPlan(plan, own);
    if (own.length > 0 && !options.yes) say("Nothing was written. Add --yes to write those files, and no host's.");
    else write(own, plan.failures);
  } else {
    if (!host && options.config === undefined)
      say(`Found ${hosts.map((each) => PROFILES[each].title).join(", ")}.`, "");
    show([...own, ...edits], plan.notes);
    if (own.length + edits.length === 0) say("Nothing to change.");
    else if (await isAgreed(own.length + edits.length, options)) {
      // No line is installed without its policy.
      if (write(own, plan.failures) && write(edits, plan.failures))
        say(`Wrote ${plural(own.length + edits.length, "file")}.`);
      say(...nextSteps(plan));
    }
  }
  report(plan.failures);
}

async function undo(places: Place[], hosts: readonly Host[], options: SetupOptions): Promise<void> {
  const failures: string[] = [];
  const changes = openDrafts(places, failures).flatMap((draft) => draft.unwired(hosts) ?? []);
  if (options.config === undefined) changes.push(...choosePost(hosts, true));
  show(changes, []);
  if (changes.length === 0) say("Nothing to undo.");
  else if ((await isAgreed(changes.length, options)) && write(changes, failures)) {
    say(`Restored ${plural(changes.length, "file")}. Restart the hosts. Your policy and records stay.`);
  }
  report(failures);
}

function hookedHosts({ drafts }: Plan): Host[] {
  return HOOK_HOSTS.filter((host) => drafts.some(({ place, after }) => place.host === host && findHook(after, host)));
}

/** Under a broken policy every call is refused, so no host is wired to one. */
async function checkPolicies(plan: Plan): Promise<void> {
  const { policies, notes } = plan;
  const hasHook = hookedHosts(plan).length > 0;
  for (const [path, { before }] of policies.files) {
    if (before === undefined) continue;
    const { policy } = await new LivePolicy({ path }).good();
    if (hasHook && !policy.data.tools.flat().some(({ pattern }) => pattern === "shell")) {
      notes.push(`${path} does not name the hosts' own tools. Add \`coding-agent\` to its \`extends\`.`);
    }
  }
}

function noServers(host: Host, { policies }: Plan): string {
  const { node, script } = thisLaunch();
  const words = [node, script, "proxy", "--host", host, "--policy", policies.usual, "--server", "NAME", "--"];
  return `Found no MCP server to wrap. For a new one, put this before its command: ${shellLine(words)}`;
}

function printPlan(plan: Plan, own: Change[]): void {
  for (const draft of plan.drafts) printSnippets(draft);
  if (own.length > 0) say("Those lines need these files:", "");
  show(own, plan.notes);
}

function show(changes: Change[], notes: string[]): void {
  for (const { path, summary, diff } of changes) print(paint("bold", visible(`${path}: ${summary}`)), ...diff(), "");
  if (notes.length > 0) say(...notes, "");
}

async function isAgreed(count: number, { yes }: SetupOptions): Promise<boolean> {
  if (yes || (await confirm(`Change ${plural(count, "file")}?`))) return true;
  say(`Nothing was changed.${hasTerminal() ? "" : " To apply this, run it again with --yes."}`);
  process.exitCode = 1;
  return false;
}

/** Whether every change was written. One that fails does not hold up the others. */
function write(changes: Change[], failures: string[]): boolean {
  const earlier = failures.length;
  for (const change of changes) {
    try {
      change.write();
    } catch (error) {
      failures.push(leftAlone(change.path, error));
    }
  }
  return failures.length === earlier;
}

function nextSteps({ drafts, policies }: Plan): string[] {
  const hosts = [...new Set(drafts.map(({ place }) => place.host))].filter(isHookHost);
  const switches = hosts.flatMap((host) => {
    const hooked = drafts.find(({ place, after }) => place.host === host && findHook(after, host));
    const off = hooked
      ? (hookSwitch(host, hooked.place.path) ??
        (hasPostHook(hooked.after, host) && hookSwitch(host, hooked.place.path, "after")))
      : `\`gatelatch setup ${host}\` adds the hook, if it is not there yet.`;
    return off ? [`${PROFILES[host].title}: ${off}`] : [];
  });
  const isFleeting = /[/\\](?:_npx|dlx)[/\\]/.test(thisLaunch().script);
  return [
    ...switches,
    ...(isFleeting ? ["This Gatelatch lies in a package cache. Install it for good, and run set-up again."] : []),
    ...[...policies.files.keys()].map((path) => `Your policy is ${path}.`),
    "Restart the hosts, then run `gatelatch doctor`. Answer requests with `gatelatch console`.",
  ];
}

function report(failures: string[]): void {
  if (failures.length > 0) throw new GatelatchError("refused", failures.join("\n"));
}
