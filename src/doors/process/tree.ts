import type { ChildProcess } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { type LaunchOptions, launch, launchError } from "./launch.ts";
import type { Members } from "./members.ts";
import { Output } from "./output.ts";
import { PosixMembers } from "./posix.ts";
import { type StopOptions, Stopper } from "./stopper.ts";
import { windowsMembers } from "./windows.ts";

export type { StopOptions };

export interface Exit {
  code: number | null;
  signal: string | null;
  /** Set when the command could not be started. */
  error?: Error;
}

export interface ProcessTree {
  /** What is written after the child has gone, or with stdio `inherit`, is dropped without an error event. */
  stdin: Writable;
  /** Empty with stdio `inherit`. */
  stdout: Readable;
  /** Settles when the child has exited, what it left behind is stopped, and `stdout` is read. Never rejects. */
  exited: Promise<Exit>;
  /**
   * Closes stdin, then sends the whole tree SIGTERM, then SIGKILL, and resolves as soon as all are gone.
   * A later call can hurry an earlier one, but not slow it.
   */
  stop(options: StopOptions): Promise<void>;
}

const LEFTOVER_GRACE_MS = 500;

/** Starts a command so that neither it nor its descendants outlive this process. Failure is reported by `exited`. */
export function startTree(command: string, args: string[], options: LaunchOptions): ProcessTree {
  const failure = (cause: unknown): Exit => ({ code: null, signal: null, error: launchError(command, cause) });

  // Node throws some failures to start, and emits the others.
  let child: ChildProcess;
  try {
    child = launch(command, args, options);
  } catch (cause) {
    return unstarted(Promise.resolve(failure(cause)));
  }
  const exit = new Promise<Exit>((resolve) => {
    child.on("exit", (code, signal) => resolve({ code, signal }));
    child.on("error", (cause) => resolve(failure(cause)));
  });
  if (child.pid === undefined) return unstarted(exit);

  const stdin = child.stdin ?? discard();
  stdin.on("error", () => {}); // A broken pipe means that the child is going, which `exited` reports.
  const output = child.stdout && new Output(child.stdout);
  const stopper = new Stopper(trackMembers(child, child.pid), () => stdin.end());

  return {
    stdin,
    stdout: output?.stream ?? Readable.from([]),
    exited: exit.then(async (result) => {
      await stopper.stopLeftovers(LEFTOVER_GRACE_MS);
      await output?.finish();
      return result;
    }),
    stop: (stopOptions) => stopper.stop(stopOptions),
  };
}

function trackMembers(child: ChildProcess, pid: number): Members {
  if (process.platform === "win32") return windowsMembers(child);
  return new PosixMembers(pid, process.platform === "linux" ? "proc" : "ps");
}

function unstarted(exited: Promise<Exit>): ProcessTree {
  return { stdin: discard(), stdout: Readable.from([]), exited, stop: async () => {} };
}

function discard(): Writable {
  return new Writable({ write: (_chunk, _encoding, done) => done() });
}
