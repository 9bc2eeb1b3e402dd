import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../base/hosts.ts";
import { stateFolder } from "../../gate/home.ts";
import { attempt, describeProcess, hostProcess } from "../../gate/process.ts";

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
  /** Its gate's, by which a hook can tell it whose call is on the way. */
  connection?: string | undefined;
}

const notes = () => join(stateFolder(), "proxies");

export async function announceProxy(host: Host, server: string, connection: string | undefined): Promise<void> {
  const { pid } = process;
  const presence: Presence = {
    host,
    server,
    pid,
    birth: (await describeProcess(pid))?.birth ?? "",
    owner: await hostProcess(),
    connection,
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
    if ((await describeProcess(presence.pid))?.birth === presence.birth) live.push(presence);
    else rmSync(note, { force: true });
  }
  return live;
}
