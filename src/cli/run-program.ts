import { inspect } from "node:util";
import { type Command, CommanderError } from "commander";
import { GatelatchError } from "../base/errors.ts";
import { visibleLines } from "./output.ts";
import { addGuidance } from "./usage/guidance.ts";
import { addProxy } from "./usage/proxy.ts";
import { createRoot } from "./usage/root.ts";

/** Whichever file met one of these, the fault is the disk's. */
const DISK_FAULTS = ["ENOSPC", "EDQUOT", "EFBIG", "EROFS", "EIO"];

function describeUnexpected(error: unknown): string {
  const { code = "", message } = Object(error) as NodeJS.ErrnoException;
  if (!DISK_FAULTS.includes(code)) return `this is a bug in Gatelatch. ${inspect(error)}`;
  return `A file cannot be used (${message}). Check that its disk, and the state folder's, is writable and has free space.`;
}

async function exitCodeOf(error: unknown): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const known = error instanceof GatelatchError;
  const { maskText } = await import("../engine/secrets/mask.ts");
  const message = known ? error.message : describeUnexpected(error);
  console.error(`gatelatch: ${visibleLines(maskText(message))}`);
  if (!known) return 1;
  return error.code === "bad_usage" || error.code === "policy_invalid" ? 2 : 1;
}

/** A client waits for every start of a proxy, so that declares no other command. */
async function programFor(command: string | undefined): Promise<Command> {
  if (command !== "proxy") return (await import("./program.ts")).createProgram();
  const program = createRoot();
  addProxy(program);
  addGuidance(program);
  return program;
}

export function runProgram(command: string | undefined): void {
  // A reader such as `head` may leave early, and a host may close the log that it was keeping.
  process.stdout.on("error", () => {});
  process.stderr.on("error", () => {});

  programFor(command)
    .then((program) => program.parseAsync())
    .catch(async (error) => {
      process.exitCode = await exitCodeOf(error);
    })
    // Open input or a slow look-up must not keep a finished command alive.
    .then(() => process.stdout.write("", () => process.exit()));
}
