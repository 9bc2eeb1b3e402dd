// Stands in for the gate, in tests that kill it or give it a terminal.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { onAbandoned } from "../../../src/doors/process/abandoned.ts";
import { PosixMembers } from "../../../src/doors/process/posix.ts";
import { startTree } from "../../../src/doors/process/tree.ts";

const [mode, command, ...args] = process.argv.slice(2);
if (mode === "ps") {
  new PosixMembers(spawn(command, args, { detached: true, stdio: "ignore" }).pid, "ps");
} else {
  const tree = startTree(command, args, { stdio: mode });
  onAbandoned((cause) => {
    writeFileSync("cause", cause);
    tree.stop({ patience: 0, grace: 20 });
  });
  process.exitCode = (await tree.exited).code ?? 1;
}
