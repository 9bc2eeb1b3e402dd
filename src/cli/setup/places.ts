import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { GatelatchError } from "../../base/errors.ts";
import { type HostFile, PROJECT_FILES, projectFiles, userFiles } from "../../base/host-files.ts";
import { HOSTS, type Host, isHookHost } from "../../base/hosts.ts";
import { thisMachine } from "../../gate/installation.ts";
import { findProgram } from "../commands/authoring/wiring.ts";
import { allBackups } from "./backups.ts";
import type { Config } from "./config/config.ts";
import { isToml, realPlace } from "./config/file.ts";
import { at } from "./config/tree.ts";
import { PROFILES } from "./profiles.ts";
import { findServers } from "./servers.ts";

/** A file that set-up may edit. */
export interface Place {
  host: Host;
  path: string;
  /** `named` is one that was given with --config. */
  scope: "user" | "project" | "named";
  /** Whether the host's hook goes here. For a named file, that depends on what it holds. */
  takesHook?: boolean;
}

export function filesOf(host: Host): HostFile[] {
  return [...userFiles(thisMachine()), ...projectFiles(process.cwd())]
    .filter((file) => file.host === host)
    .map((file) => ({ ...file, path: resolve(file.path) }));
}

/** The hosts that are installed, and any other that set-up has wired. */
export function presentHosts(): Host[] {
  const wired = allBackups().map(({ host }) => host);
  return HOSTS.filter((host) => wired.includes(host) || isInstalled(host));
}

/** Whether a host has settings or a command here. Folders that hosts share, or that set-up makes, show nothing. */
function isInstalled(host: Host): boolean {
  const machine = thisMachine();
  const all = userFiles(machine);
  const own = all.filter((file) => all.find(({ path }) => path === file.path)?.host === host);
  const isInUse = (folder: string) =>
    resolve(folder) !== resolve(machine.home) &&
    statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true &&
    readdirSync(folder).join() !== "hooks";
  return (
    own.some(({ path, holds }) => !holds.includes("hook-folder") && (existsSync(path) || isInUse(dirname(path)))) ||
    PROFILES[host].programs.some((program) => isAbsolute(findProgram(program)))
  );
}

/** The user's file for the hook, and every file with servers. One hook for the user covers all projects. */
export function placesOf(host: Host): Place[] {
  const files = filesOf(host);
  const forHook = files.find(({ holds }) => holds.includes("hooks") || holds.includes("hook-folder"));
  const places = files.flatMap((file): Place[] => {
    const takesHook = file === forHook;
    if (!takesHook && !(file.holds.includes("servers") && existsSync(file.path))) return [];
    const path = file.holds.includes("hook-folder") ? join(file.path, `gatelatch-${host}.json`) : file.path;
    return [{ host, path, scope: file.scope === "user" ? "user" : "project", takesHook }];
  });
  return distinct(places);
}

/** Those places, and the files that set-up has edited from other folders. */
export function knownPlacesOf(host: Host): Place[] {
  const edited = allBackups().filter((backup) => backup.host === host && existsSync(backup.named));
  return distinct([...placesOf(host), ...edited.map(({ named }): Place => ({ host, path: named, scope: "named" }))]);
}

function distinct(places: Place[]): Place[] {
  const real = places.map(({ path }) => realPlace(path));
  return places.filter((_, index) => real.indexOf(real[index] as string) === index);
}

export function namedPlace(given: string, chosen: Host | undefined): Place {
  const path = resolve(given);
  const isKnown = ({ path: known }: HostFile) => path.endsWith(sep + join(known)) || path === resolve(known);
  const host = chosen ?? [...userFiles(thisMachine()), ...PROJECT_FILES].find(isKnown)?.host;
  if (host) return { host, path, scope: "named" };
  throw new GatelatchError("bad_usage", `Name the host that reads ${path}: one of ${HOSTS.join(", ")}.`);
}

export function takesHook({ host, path, takesHook: known }: Place, config: Config): boolean {
  if (known !== undefined) return known;
  if (!isHookHost(host) || isToml(path)) return false;
  if (host === "gemini" || at(config.root, "hooks")) return true;
  const holdsServers = findServers(config).length > 0 || at(config.root, PROFILES[host].serversKey);
  return !holdsServers && !/mcp|^\.claude\.json$/i.test(basename(path));
}

/** Whether Git would carry a project's file to other machines, where this one's paths mean nothing. */
export function isShared(path: string): boolean {
  let folder = dirname(path);
  while (!existsSync(join(folder, ".git"))) {
    if (folder === dirname(folder)) return false;
    folder = dirname(folder);
  }
  // A repository's own settings can name a monitor for Git to run.
  const args = ["-c", "core.fsmonitor=false", "-C", folder, "check-ignore", "--quiet", "--", path];
  return spawnSync("git", args, { stdio: "ignore" }).status !== 0;
}

/** Where a person may have put the hook for this project alone. */
export function projectHookPlaces(host: Host): Place[] {
  return filesOf(host)
    .filter(({ scope, holds, path }) => scope === "project" && holds.includes("hooks") && existsSync(path))
    .map(({ path }) => ({ host, path, scope: "project" }));
}
