import type { Command } from "commander";
import { HOOK_HOSTS } from "../../base/hosts.ts";
import { jsonOption, port } from "../options.ts";
import { lazy } from "./lazy.ts";

export function addDoors(program: Command): void {
  // Only its help comes from here: see main.ts.
  program
    .command("hook")
    .description("gate a coding agent's own tools, as the hook that `setup` installs")
    .argument("<host>", `the agent whose settings hold this command: ${HOOK_HOSTS.join(", ")}`)
    .option("--policy <file>", "the policy; required, unless --gate is given")
    .option("--timeout <duration>", "the limit that the host's settings give this hook (default: the host's own)")
    .option("--project <folder>", "what `$PROJECT` stands for (default: where the conversation started)")
    .option("--post", "for the event after a tool: report its outcome, and mask its result")
    .action((_host, _options, command: Command) => command.help({ error: true }));
  program
    .command("login")
    .description("sign in to a remote MCP server, for proxy --url")
    .argument("<url>", "the server's URL")
    .option("--scope <scopes>", "ask for these too, separated by spaces")
    .option("--client-id <id>", "a client that is already registered with the server's provider")
    .option("--client-secret-env <variable>", "the environment variable that holds that client's secret")
    .option("--port <port>", "the loopback port that the browser comes back to (default: any)", port)
    .option("--forget", "delete the stored login")
    .action(lazy(() => import("../commands/login.ts"), "login"));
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
