// Ignores the end of its input and SIGTERM, and leaves its pid in FOLDER.
// Each further argument, `same` or `own`, adds a generation below it, in the same session or its own.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const [folder, session, ...later] = process.argv.slice(2);
process.on("SIGTERM", () => writeFileSync(join(folder, `${process.pid}.term`), ""));
process.on("SIGHUP", () => {});
process.title = "odd) S 1 (\nname";
if (session) {
  spawn(process.execPath, [import.meta.filename, folder, ...later], { stdio: "inherit", detached: session === "own" });
}
writeFileSync(join(folder, `${process.pid}.pid`), "");
setTimeout(() => {}, 120_000);
