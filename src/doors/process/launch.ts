import { type ChildProcess, spawn as spawnDirectly } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import crossSpawn from "cross-spawn";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { visible } from "../../base/text.ts";
import { inheritedEnvironment } from "../../gate/environment.ts";

export interface LaunchOptions {
  /** For stdin and stdout. The child always shares this process's stderr. */
  stdio: "pipe" | "inherit";
  /** Added to the inherited environment. */
  env?: Record<string, string>;
}

const LONGEST_SHOWN_COMMAND = 200;

const onWindows = process.platform === "win32";
// Node alone neither searches PATHEXT nor starts `.cmd` files.
const spawn = onWindows ? crossSpawn : spawnDirectly;

/** A session of its own marks even the child's orphans as ours, but would cost an interactive child its terminal. */
export function getsOwnSession({ stdio }: LaunchOptions): boolean {
  return !onWindows && (stdio === "pipe" || !hasTerminal());
}

export function launch(command: string, args: string[], options: LaunchOptions): ChildProcess {
  const { stdio, env } = options;
  return spawn(command, args, {
    stdio: [stdio, stdio, "inherit"],
    env: { ...inheritedEnvironment(), ...env },
    detached: getsOwnSession(options),
    windowsHide: stdio === "pipe",
  });
}

export function launchError(command: string, cause: unknown): GatelatchError {
  const shown = command.length > LONGEST_SHOWN_COMMAND ? `${command.slice(0, LONGEST_SHOWN_COMMAND)}…` : command;
  const message = `Could not start \`${visible(shown)}\`: ${explain(command, cause)}`;
  return new GatelatchError("bad_usage", message, { cause });
}

function explain(command: string, cause: unknown): string {
  if (command === "") return "the command is empty. Name the program to run.";
  switch ((cause as NodeJS.ErrnoException).code) {
    case "ENOENT":
    case "ENOTDIR":
      return command.includes(" ")
        ? "it was not found. Check the path, and give the program and each argument as separate words."
        : "it, or the interpreter on its first line, was not found. Install it, or give its full path.";
    case "EACCES":
      return "it is not an executable file. Check the path and its permissions.";
    case "E2BIG":
    case "ENAMETOOLONG":
      return "the command line is too long for this system. Shorten it.";
    default:
      return visible(messageOf(cause));
  }
}

function hasTerminal(): boolean {
  try {
    closeSync(openSync("/dev/tty", constants.O_RDONLY | constants.O_NONBLOCK));
    return true;
  } catch {
    return false;
  }
}
