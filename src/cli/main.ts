import { CommanderError } from "commander";
import { GatelatchError } from "../base/errors.ts";
import { visibleLines } from "./output.ts";
import { createProgram } from "./program.ts";

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (!(error instanceof GatelatchError)) {
    console.error("gatelatch: this is a bug in Gatelatch.", error);
    return 1;
  }
  console.error(`gatelatch: ${visibleLines(error.message)}`);
  return error.code === "bad_usage" || error.code === "policy_invalid" ? 2 : 1;
}

// A reader such as `head` may leave early, and a host may close the log that it was keeping.
process.stdout.on("error", () => {});
process.stderr.on("error", () => {});

createProgram()
  .parseAsync()
  .catch((error) => {
    process.exitCode = exitCodeOf(error);
  })
  // Open input or a slow look-up must not keep a finished command alive.
  .then(() => process.stdout.write("", () => process.exit()));
