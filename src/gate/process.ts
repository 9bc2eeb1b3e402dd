import { hash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { basename } from "node:path";
import type { Whereabouts } from "../base/conversation.ts";

interface Process {
  name: string;
  parent: number;
  birth: string;
}

/** What may stand between a host and the program that it starts. */
const GO_BETWEEN = /^-?(?:(?:ba|da|a|z|k|c|tc|fi)?sh|env|npx|npm exec.*)$/;

let machine: string | undefined;

/** Containers on one machine number their processes apart, and every boot starts again. */
function thisMachineId(): string {
  const linux = () => readFileSync("/proc/sys/kernel/random/boot_id", "utf8") + readlinkSync("/proc/self/ns/pid");
  machine ??= hash("sha256", attempt(linux) ?? hostname()).slice(0, 16);
  return machine;
}

/** Only a proxy has projects, and only for a proxy does it matter who started it. */
export async function whereabouts(projects?: readonly string[]): Promise<Whereabouts> {
  return {
    machine: thisMachineId(),
    pid: process.pid,
    birth: fromProc(process.pid)?.birth ?? "",
    // On Windows a shell stands between a host and many of its servers, and cannot be seen through.
    owner: !projects || process.platform === "win32" ? undefined : await hostProcess(),
    project: projects && hash("sha256", JSON.stringify(projects)).slice(0, 16),
  };
}

/** Undefined if the process is on another machine. */
export function isRunning({ machine, pid, birth }: Whereabouts): boolean | undefined {
  if (machine !== thisMachineId()) return undefined;
  const found = fromProc(pid);
  if (found) return !found.hasEnded && found.birth === birth;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** The program that started this one. */
export async function hostProcess(): Promise<number> {
  for (let pid = process.ppid; ; ) {
    const found = await describeProcess(pid);
    if (!found || !GO_BETWEEN.test(found.name)) return pid;
    pid = found.parent;
  }
}

/** Undefined for a process that has ended. */
export async function describeProcess(pid: number): Promise<Process | undefined> {
  if (process.platform === "linux") {
    const found = fromProc(pid);
    return found?.hasEnded ? undefined : found;
  }
  // Windows tells no more than that a process exists, short of starting PowerShell.
  if (process.platform === "win32") return attempt(() => process.kill(pid, 0) && { name: "", parent: 0, birth: "" });
  const { spawnSync } = await import("node:child_process");
  const columns = ["ppid", "lstart", "comm"].flatMap((name) => ["-o", `${name}=`]);
  const { stdout } = spawnSync("/bin/ps", [...columns, "-p", String(pid)], { env: { LC_ALL: "C", TZ: "UTC" } });
  const [, parent, birth, path] = /^\s*(\d+)\s+(.{24})\s+(.+)/.exec(String(stdout)) ?? [];
  return birth && path ? { name: basename(path), parent: Number(parent), birth } : undefined;
}

/** See proc(5). The name, in brackets, may hold any character. */
function fromProc(pid: number): (Process & { hasEnded: boolean }) | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "";
  const end = stat.lastIndexOf(")");
  if (end < 0) return undefined;
  const [state, parent, ...rest] = stat.slice(end + 2).split(" ");
  const name = stat.slice(stat.indexOf("(") + 1, end);
  return { name, parent: Number(parent), birth: rest[17] ?? "", hasEnded: state === "Z" };
}

export function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
