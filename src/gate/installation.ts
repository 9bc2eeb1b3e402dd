import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { hostFiles, type Machine, managedFiles, userFiles } from "../base/host-files.ts";
import type { GuardedPath } from "../engine/paths/landmarks.ts";

export const platform = process.platform === "win32" || process.platform === "darwin" ? process.platform : "linux";

export function thisMachine(): Machine {
  return { platform, home: homedir(), env: process.env };
}

let latest: { key: string; places: GuardedPath[] } | undefined;

/** What an agent would change to get its next call past the gate. */
export function installedPlaces(projects: readonly string[], script = process.argv[1]): GuardedPath[] {
  const machine = thisMachine();
  const key = [script, ...projects, "", ...movablePaths(machine)].join("\0");
  if (latest?.key !== key) latest = { key, places: findPlaces(machine, projects, script) };
  return latest.places;
}

/** Those that depend on variables, and so may depend on the working folder. */
function movablePaths(machine: Machine): string[] {
  return [...userFiles(machine), ...managedFiles(machine)].map(({ path }) => (isAbsolute(path) ? path : resolve(path)));
}

function findPlaces(machine: Machine, projects: readonly string[], script: string | undefined): GuardedPath[] {
  // The host may next be started without the variable that moves its settings.
  const files = [...hostFiles(machine, projects), ...userFiles({ ...machine, env: {} })];
  const wiring = new Set(files.map(({ path }) => path));
  return [
    ...[...wiring].map((path) => ({ kind: "wiring" as const, path: resolve(path) })),
    ...programPlaces(script).map((path) => ({ kind: "program" as const, path })),
  ];
}

/** The command, its SQLite and the Node that runs it. As a library, Gatelatch is part of a program that it cannot know. */
function programPlaces(script: string | undefined): string[] {
  const parts = import.meta.dirname;
  if (basename(parts) !== "cli") return [];
  const built = dirname(parts);
  const root = dirname(built);
  const packages = [join(root, "node_modules"), ...(basename(dirname(root)) === "node_modules" ? [dirname(root)] : [])];
  const sqlite = packages.flatMap((folder) => [join(folder, "libsql"), join(folder, "@libsql")]);
  return [built, ...sqlite, process.execPath, ...(script ? [script] : [])];
}
