import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";

export interface ProcessRow {
  pid: number;
  parent: number;
  /** The pid that founded its session (Linux) or its group (elsewhere). Unlike `parent`, an orphan keeps it. */
  leader: number;
  /** When it started, as one word. This tells it from a later process with the same pid. */
  birth: string;
  zombie: boolean;
}

export const PS_ARGUMENTS = ["-A", ...["pid", "ppid", "pgid", "state", "lstart"].flatMap((name) => ["-o", `${name}=`])];
/** Fixed, so that every reader finds the system's own `ps` and gets dates spelt the same way. */
export const TOOL_ENVIRONMENT = { PATH: "/bin:/usr/bin:/run/current-system/sw/bin", LC_ALL: "C", TZ: "UTC" };

const MOST_LISTINGS = 4;

/** Reads the system's processes. A reader may leave out `strangers`, and then drops from it those that have ended. */
export type TableReader = (strangers: Set<number>) => Promise<ProcessRow[]>;

export const readProc: TableReader = async (strangers) => {
  const rows: ProcessRow[] = [];
  const seen = new Set(strangers);
  // A process may fork and exit between the listing and the reading, so list again until nothing is new.
  for (let listing = 0; listing < MOST_LISTINGS; listing++) {
    const pids = new Set(readdirSync("/proc").map(Number).filter(Number.isInteger));
    for (const pid of strangers) if (!pids.has(pid)) strangers.delete(pid);
    const unread = [...pids].filter((pid) => !seen.has(pid));
    if (unread.length === 0) break;
    for (const pid of unread) {
      seen.add(pid);
      const row = readStat(pid);
      if (row) rows.push(row);
    }
  }
  return rows;
};

function readStat(pid: number): ProcessRow | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return undefined; // It has just ended.
  }
  // See proc(5). The program's name comes first, in brackets, and may hold any character.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, parent, , session] = fields;
  const [threads, , birth = ""] = fields.slice(17);
  // A process whose first thread has ended shows as a zombie while its other threads run on.
  return { pid, parent: Number(parent), leader: Number(session), birth, zombie: state === "Z" && Number(threads) <= 1 };
}

/** Whether a process started with this variable. Undefined while that cannot be told, as in the middle of an exec. */
export function carriesMark(pid: number, mark: string): boolean | undefined {
  try {
    const environment = readFileSync(`/proc/${pid}/environ`);
    return environment.length === 0 ? undefined : environment.includes(`${mark}=`);
  } catch {
    return false; // It has ended, or belongs to another user.
  }
}

/** The pid that was given out last, on a system that tells. */
export function newestPid(): string | undefined {
  try {
    return readFileSync("/proc/loadavg", "utf8").split(" ")[4];
  } catch {
    return undefined;
  }
}

export const readPs: TableReader = async () => {
  const { stdout } = await promisify(execFile)("ps", PS_ARGUMENTS, { env: TOOL_ENVIRONMENT, maxBuffer: Infinity });
  return stdout
    .trim()
    .split("\n")
    .map((line) => {
      const [pid, parent, group, state = "", ...date] = line.trim().split(/\s+/);
      const zombie = state.startsWith("Z");
      return { pid: Number(pid), parent: Number(parent), leader: Number(group), birth: date.join("_"), zombie };
    });
};
