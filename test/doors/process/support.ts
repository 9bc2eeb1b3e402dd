import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

export const NODE = process.execPath;
export const STUBBORN = join(import.meta.dirname, "stubborn.mjs");
export const AT_ONCE = { patience: 0, grace: 60 };
/** Longer than a test may take, so that waiting it out is a failure. */
export const FOR_EVER = 600_000;

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "gatelatch tree "));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

export function marked(folder, ending) {
  const names = readdirSync(folder).filter((name) => name.endsWith(ending));
  return names.map((name) => Number.parseInt(name, 10));
}

export function started(folder, count) {
  return eventually(() => {
    const pids = marked(folder, ".pid");
    if (pids.length < count) throw new Error(`Only ${pids.length} of ${count} have started.`);
    return pids;
  });
}

function table() {
  const { stdout } = spawnSync("ps", ["-Aww", "-o", "pid=", "-o", "ppid=", "-o", "state=", "-o", "args="]);
  const rows = String(stdout).trim().split("\n");
  return rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state?.startsWith("Z"));
}

export function running(pids) {
  const all = table().map(([pid]) => Number(pid));
  return pids.filter((pid) => all.includes(pid));
}

export function watchdogsOf(parent) {
  const rows = table().filter((row) => Number(row[1]) === parent && row.includes("gatelatch-watchdog"));
  return rows.map(([pid]) => Number(pid));
}
