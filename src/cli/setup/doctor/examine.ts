import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../../base/errors.ts";
import { type HookHost, type Host, isHookHost } from "../../../base/hosts.ts";
import { unsavedStore } from "../../../gate/home.ts";
import { LivePolicy } from "../../../gate/live-policy.ts";
import type { Draft } from "../changes.ts";
import { at, textOf } from "../config/tree.ts";
import { writeHookLine } from "../hook-line.ts";
import { findHook, type InstalledHook } from "../hooks.ts";
import { type Launch, thisLaunch } from "../launch.ts";
import { knownPlacesOf, type Place, projectHookPlaces } from "../places.ts";
import { openDrafts } from "../plan.ts";
import { hasDeclinedPost, offersPost } from "../post-choice.ts";
import { HOOK_SHAPES } from "../profiles.ts";
import { findServers, isDisabled, isWrappedByHand, type Server } from "../servers.ts";
import { hookSwitch } from "../switches.ts";
import { obstacleTo } from "../wrap.ts";
import { HOOK_DOORS, type HookDoor, type Outcome, probeHook, probeProxy } from "./probes.ts";

/** `blocked` lets nothing through, right or wrong. */
export interface Finding {
  status: "gated" | "open" | "blocked";
  why: string;
}

export interface Row extends Finding {
  host: Host;
  door: HookDoor | "mcp" | "config";
  server?: string;
  file?: string | undefined;
  /** On a hook's doors: why secrets in their results reach the model. */
  unmasked?: string | undefined;
}

const gated = (why: string): Finding => ({ status: "gated", why });
const open = (why: string): Finding => ({ status: "open", why });
const blocked = (why: string): Finding => ({ status: "blocked", why });

export async function examine(host: Host): Promise<Row[]> {
  const failures: string[] = [];
  const drafts = openDrafts([...knownPlacesOf(host), ...projectHookPlaces(host)], failures);
  const doors = isHookHost(host) ? await hookRows(host, drafts) : [];
  const rows = [
    ...failures.map(
      (why): Row => ({ host, door: "config", ...open(why.replace(/^Left (.*) alone/, "Cannot read $1")) }),
    ),
    ...doors,
  ];
  const hook = doors.find(({ door }) => door === "files");
  for (const { place, before } of drafts) {
    for (const server of findServers(before).filter((each) => !isDisabled(each))) {
      rows.push({
        host,
        door: "mcp",
        server: server.name,
        file: place.path,
        ...(await serverFinding(place, server, hook)),
      });
    }
  }
  if (host === "codex") rows.push({ host, door: "web", ...codexSearch(drafts) });
  if (host === "windsurf")
    rows.unshift(...HOOK_DOORS.map((door): Row => ({ host, door, ...open("Gatelatch has no hook for this host.") })));
  return rows;
}

async function hookRows(host: HookHost, drafts: Draft[]): Promise<Row[]> {
  const draft = drafts.find(({ before }) => findHook(before, host));
  const hook = draft && findHook(draft.before, host);
  // Codex has no tool that fetches.
  const doors = HOOK_DOORS.filter((door) => host !== "codex" || door !== "web");
  const finding = async (door: HookDoor) =>
    draft && hook
      ? hookFinding(host, draft.place, hook, door)
      : open(`No hook is installed. Run \`gatelatch setup ${host}\`.`);
  const about = { file: draft?.place.path, unmasked: draft && whyUnmasked(host, draft) };
  return Promise.all(doors.map(async (door) => ({ host, door, ...about, ...(await finding(door)) })));
}

function whyUnmasked(host: HookHost, { place, before }: Draft): string | undefined {
  if (!offersPost(host)) return "no hook can replace a result in this host.";
  if (findHook(before, host, HOOK_SHAPES[host].postEvents[0])) {
    const off = hookSwitch(host, place.path, "after");
    return off && `the host does not run the hook after each tool: ${off}`;
  }
  const isOwn = findHook(before, host)?.parts;
  const command = `gatelatch setup ${host}${hasDeclinedPost(host) ? " --post" : ""}`;
  return `there is no hook after each tool. ${isOwn ? `Run \`${command}\`.` : "Add your line there too, with --post."}`;
}

async function hookFinding(host: HookHost, place: Place, hook: InstalledHook, door: HookDoor): Promise<Finding> {
  const off = hookSwitch(host, place.path);
  if (off) return open(off.replace(/^[a-z]/, (letter) => letter.toUpperCase()));
  const { parts, line } = hook;
  const isOwn = parts !== undefined && line === writeHookLine({ ...parts, ...thisLaunch(), state: parts.state });
  if (place.scope !== "user" && !isOwn) return unprobed(place);
  const fault = parts && (await launchFault(parts, parts.policy));
  if (fault) return fault;
  const finding = findingOf(await probeHook(host, hook, door), "The hook");
  if (finding.status !== "gated" || parts) return finding;
  const isClosed = at(hook.handler, "onFailure")?.scalar === "block" || at(hook.handler, "failClosed")?.scalar === true;
  return isClosed
    ? finding
    : gated("The hook refused a probe. Set-up did not write its line, which may let calls through if it cannot start.");
}

async function serverFinding(place: Place, server: Server, hook: Finding | undefined): Promise<Finding> {
  const { words, proxy, entry } = server;
  const divide = words.findIndex((word) => word === "--" || word === "--url");
  if (!proxy && !(isWrappedByHand(server) && divide > 0)) {
    const why = obstacleTo(server) ?? `run \`gatelatch setup ${place.host}\` to see how to add one`;
    if (hook?.status === "gated") return gated("The hook judges its calls. It has no proxy.");
    return hook?.status === "blocked" ? hook : open(`It has no proxy, and no hook judges it: ${why}.`);
  }
  const [node = "", script = ""] = words;
  const own = thisLaunch();
  const state = textOf(at(entry, "env", "GATELATCH_HOME"));
  const fault = proxy && (await launchFault({ node, script, state }, proxy.policy));
  if (fault) return fault;
  if (place.scope !== "user" && (node !== own.node || script !== own.script)) return unprobed(place);
  return findingOf(await probeProxy(words.slice(0, divide)), "The proxy");
}

/** What a probe against throw-away state would miss, or would put less plainly. */
async function launchFault({ node, script, state }: Launch, policy: string): Promise<Finding | undefined> {
  const missing = [node, script, policy].find((path) => !existsSync(path));
  if (missing) return blocked(`${missing} is gone, so every call is blocked. Run \`gatelatch setup\`.`);
  try {
    await new LivePolicy({ path: policy }).good();
  } catch (error) {
    return blocked(`The policy is broken, so every call is blocked. ${messageOf(error)}`);
  }
  if (unsavedStore()) {
    return open(
      "Hosts do not pass GATELATCH_STORE on, so `kill` and `approve` from here miss it. Run `gatelatch setup`.",
    );
  }
  if ((state && resolve(state)) === thisLaunch().state) return undefined;
  const where = state === undefined ? "in the default place" : `in ${state}`;
  return open(
    `Its state is ${where}, so \`kill\` and \`approve\` from here miss it. Match GATELATCH_HOME, or run \`gatelatch setup\`.`,
  );
}

/** A project's files may come from anyone, so only lines that start this very Gatelatch are run. */
function unprobed({ path }: Place): Finding {
  return open(
    `The line in ${path} is not one that this Gatelatch would write, so it was not run. Run \`gatelatch setup\`.`,
  );
}

function findingOf(outcome: Outcome, subject: string): Finding {
  if (outcome.kind === "refused") return gated(`${subject} refused a probe.`);
  const said =
    outcome.said
      .trim()
      .split("\n")
      .findLast((line) => /gatelatch/i.test(line)) ?? outcome.said.trim();
  if (outcome.kind === "failed") return blocked(`${subject} could not judge a probe: ${said.slice(0, 300)}`);
  return open(
    `${subject} let a forbidden probe through. Check its line, and that the policy is not in \`mode: observe\`.`,
  );
}

function codexSearch(drafts: Draft[]): Finding {
  const settings = drafts.map(({ before }) => textOf(at(before.root, "web_search"))).filter(Boolean);
  return settings.at(-1) === "disabled"
    ? gated("Web search is off, and Codex has no other web tool.")
    : open('Codex shows no hook its web searches. To close this, set `web_search = "disabled"` in config.toml.');
}
