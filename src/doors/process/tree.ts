import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { getsOwnSession, type LaunchOptions, launch, launchError } from "./launch.ts";
import type { Members } from "./members.ts";
import { Output } from "./output.ts";
import { PosixMembers, send } from "./posix.ts";
import { type StopOptions, Stopper } from "./stopper.ts";
import { windowsMembers } from "./windows.ts";

export type { StopOptions };

export interface TreeOptions extends LaunchOptions {
  /** On Linux, also finds descendants by a variable that they inherit, however quickly they detach. */
  marked?: boolean;
}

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
  /** Passes on one of the keyboard's signals, unless the child shares this process's terminal and has had it already. */
  interrupt(signal: "SIGINT" | "SIGQUIT"): void;
}

const LEFTOVER_GRACE_MS = 500;
const onLinux = process.platform === "linux";

/** Starts a command so that neither it nor its descendants outlive this process. Failure is reported by `exited`. */
export function startTree(command: string, args: string[], options: TreeOptions): ProcessTree {
  // A name of its own, so that a tree inside another keeps both marks.
  const mark = options.marked && onLinux ? `GATELATCH_TREE_${randomBytes(8).toString("hex")}` : undefined;
  const sharesTerminal = !getsOwnSession(options);
  const failure = (cause: unknown): Exit => ({ code: null, signal: null, error: launchError(command, cause) });

  // Node throws some failures to start, and emits the others.
  let child: ChildProcess;
  try {
    child = launch(command, args, { ...options, env: { ...options.env, ...(mark && { [mark]: "1" }) } });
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
  const stopper = new Stopper(trackMembers(child, child.pid, mark), () => stdin.end());

  return {
    stdin,
    stdout: output?.stream ?? Readable.from([]),
    exited: exit.then(async (result) => {
      await stopper.stopLeftovers(LEFTOVER_GRACE_MS);
      await output?.finish();
      return result;
    }),
    stop: (stopOptions) => stopper.stop(stopOptions),
    interrupt: (signal) => sharesTerminal || interruptGroup(child, signal),
  };
}

/** The whole group, as a terminal would, since a shell or a launcher waits for its own child to take the signal. */
function interruptGroup({ pid, exitCode, signalCode }: ChildProcess, signal: NodeJS.Signals): void {
  if (pid !== undefined && exitCode === null && signalCode === null) send(-pid, signal);
}

function trackMembers(child: ChildProcess, pid: number, mark: string | undefined): Members {
  if (process.platform === "win32") return windowsMembers(child);
  return new PosixMembers(pid, onLinux ? "proc" : "ps", mark);
}

function unstarted(exited: Promise<Exit>): ProcessTree {
  return { stdin: discard(), stdout: Readable.from([]), exited, stop: async () => {}, interrupt() {} };
}

function discard(): Writable {
  return new Writable({ write: (_chunk, _encoding, done) => done() });
}
