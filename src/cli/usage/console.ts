import type { Command } from "commander";
import { jsonOption, port } from "../options.ts";
import { lazy } from "./lazy.ts";

export function addConsole(program: Command): void {
  program
    .command("console")
    .description("open the web console, signed in")
    .option("--port <number>", "serve it on this port (default: use a running `serve`, or take a free port)", port)
    .option("--no-open", "only print the link")
    .addOption(jsonOption())
    .action(lazy(() => import("../commands/console.ts"), "openConsole"));
  program
    .command("console-reader", { hidden: true })
    .action(lazy(() => import("../../doors/console/reader.ts"), "consoleReader"));
}
