import type { Command } from "commander";
import { jsonOption, policyOption } from "../options.ts";
import { lazy } from "./lazy.ts";

export function addDoors(program: Command): void {
  program
    .command("proxy")
    .description("gate a stdio MCP server")
    .usage("[options] -- <command> [args...]")
    .argument("<command...>", "the server's command line")
    .addOption(policyOption())
    .option("--run <name>", "the run to join or start (default: made from the policy and the command)")
    .option("--parent <run>", "make the run a child of this one, bound by its policy and its fate")
    .option("--server <name>", "this server's name in the policy's SERVER/NAME entries")
    .passThroughOptions()
    .action(lazy(() => import("../commands/proxy.ts"), "proxy"));
  program
    .command("demo")
    .description("watch the gate at work on disposable tools")
    .option("--keep", "leave the demo's server and config, for use in an editor")
    .addOption(jsonOption())
    .action(lazy(() => import("../demo/demo.ts"), "demo"));
  program
    .command("demo-server", { hidden: true })
    .argument("<markers>")
    .action(lazy(() => import("../demo/server.ts"), "demoServer"));
}
