import { spawn as spawnDirectly } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import crossSpawn from "cross-spawn";
import { inheritedEnvironment } from "../environment.ts";

const PATIENCE = 10_000;
const LONGEST_COMPLAINT = 300;

const onWindows = process.platform === "win32";
const spawn = onWindows ? crossSpawn : spawnDirectly;

export interface Program {
  words: string[];
  env?: Record<string, string> | undefined;
  cwd?: string | undefined;
  input?: string | undefined;
}

export class MissingProgram extends Error {}

/** Runs a program to its end, with no shell. Its output is dropped, since this process's may be carrying a protocol. */
export function runProgram({ words, env, cwd, input }: Program, signal: AbortSignal): Promise<void> {
  const [command = "", ...args] = words;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const child = spawn(command, args, {
      cwd,
      env: { ...inheritedEnvironment(), ...trustedPath(), ...env },
      stdio: ["pipe", "ignore", "pipe"],
      // A group of its own, so that what a hung script has started can be stopped with it.
      detached: !onWindows,
      windowsHide: true,
    });
    let complaint = "";
    const finish = (error?: Error) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
      child.stderr?.destroy();
      if (error) reject(error);
      else resolve();
    };
    const stop = (error: Error) => {
      finish(error);
      if (child.pid !== undefined) killGroup(child.pid);
    };
    const onAbort = () => stop(signal.reason);
    const timer = setTimeout(() => stop(new Error(`it was stopped after ${PATIENCE / 1000} seconds`)), PATIENCE);
    signal.addEventListener("abort", onAbort);

    child.on("error", (error: NodeJS.ErrnoException) =>
      finish(error.code === "ENOENT" ? new MissingProgram(`\`${command}\` was not found`) : error),
    );
    child.on("exit", (code) => code === 0 && finish());
    child.on("close", (code, cause) => {
      const said = complaint.trim();
      finish(new Error(`\`${command}\` ended with ${cause ?? `code ${code}`}${said && `: ${said}`}`));
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      // Whole lines only, so that no secret is cut short of being recognised.
      for (const line of text.split("\n"))
        if (complaint.length + line.length < LONGEST_COMPLAINT) complaint += ` ${line}`;
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** `npx` and `npm run` put the project's own folders on PATH, and an agent may be able to write there. */
function trustedPath(): { PATH?: string } {
  const folders = process.env.PATH?.split(delimiter).filter(
    (each) => isAbsolute(each) && !each.includes("node_modules"),
  );
  return folders?.length ? { PATH: folders.join(delimiter) } : { PATH: undefined };
}

function killGroup(pid: number): void {
  try {
    process.kill(onWindows ? pid : -pid, "SIGKILL");
  } catch {
    // It has just ended.
  }
}
