import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Host } from "../../base/hosts.ts";
import { stateFolder } from "../../gate/home.ts";

// A host's settings say what it would start now, which need not be what it is running. So each proxy leaves a note
// in the state folder for as long as it lives.

export interface Presence {
  host: Host;
  server: string;
  pid: number;
  /** Tells the proxy from a later process with its pid. */
  birth: string;
  /** The host's process. */
  owner: number;
}

interface Process {
  name: string;
  parent: number;
  birth: string;
}

/** What may stand between a host and the program that it starts. */
const GO_BETWEEN = /^-?(?:(?:ba|da|a|z|k|c|tc|fi)?sh|env|npx|npm exec.*)$/;

const notes = () => join(stateFolder(), "proxies");

export async function announceProxy(host: Host, server: string): Promise<void> {
  const { pid } = process;
  const presence: Presence = {
    host,
    server,
    pid,
    birth: (await describe(pid))?.birth ?? "",
    owner: await hostProcess(),
  };
  const note = join(notes(), `${pid}.json`);
  mkdirSync(notes(), { recursive: true, mode: 0o700 });
  writeFileSync(note, JSON.stringify(presence), { mode: 0o600 });
  process.on("exit", () => rmSync(note, { force: true }));
}

/** The proxies that are running for a host. Notes that a crash left behind are cleared away. */
export async function liveProxies(host: Host): Promise<Presence[]> {
  const live: Presence[] = [];
  for (const name of attempt(() => readdirSync(notes())) ?? []) {
    const note = join(notes(), name);
    const presence: Presence | undefined = attempt(() => JSON.parse(readFileSync(note, "utf8")));
    if (presence?.host !== host) continue;
    if ((await describe(presence.pid))?.birth === presence.birth) live.push(presence);
    else rmSync(note, { force: true });
  }
  return live;
}

/** The program that started this one. */
export async function hostProcess(): Promise<number> {
  for (let pid = process.ppid; ; ) {
    const found = await describe(pid);
    if (!found || !GO_BETWEEN.test(found.name)) return pid;
    pid = found.parent;
  }
}

/** Undefined for a process that has ended. */
async function describe(pid: number): Promise<Process | undefined> {
  if (process.platform === "linux") {
    // See proc(5). The name, in brackets, may hold any character.
    const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "";
    const end = stat.lastIndexOf(")");
    const [state, parent, ...rest] = stat.slice(end + 2).split(" ");
    if (end < 0 || state === "Z") return undefined;
    return { name: stat.slice(stat.indexOf("(") + 1, end), parent: Number(parent), birth: rest[17] ?? "" };
  }
  // Windows tells no more than that a process exists, short of starting PowerShell.
  if (process.platform === "win32") return attempt(() => process.kill(pid, 0) && { name: "", parent: 0, birth: "" });
  const { spawnSync } = await import("node:child_process");
  const columns = ["ppid", "lstart", "comm"].flatMap((name) => ["-o", `${name}=`]);
  const { stdout } = spawnSync("/bin/ps", [...columns, "-p", String(pid)], { env: { LC_ALL: "C", TZ: "UTC" } });
  const [, parent, birth, path] = /^\s*(\d+)\s+(.{24})\s+(.+)/.exec(String(stdout)) ?? [];
  return birth && path ? { name: basename(path), parent: Number(parent), birth } : undefined;
}

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
