import { type Command, Option } from "commander";
import { duration, jsonOption, policyOption, projectOption } from "../options.ts";
import { lazy } from "./lazy.ts";

const serverOption = () => new Option("--server <name>", "this server's name in the policy's SERVER/NAME entries");
const timeoutOption = () =>
  new Option("--timeout <duration>", "how long to wait for the server").argParser(duration).default(60_000, "60s");

export function addAuthoring(program: Command): void {
  program
    .command("init")
    .description("write a first policy, from a server's tools if you name one")
    .usage("[options] [-- <command> [args...]]")
    .argument("[command...]", "a stdio MCP server's command line")
    .option("--out <file>", "the new policy", "gatelatch.yaml")
    .addOption(serverOption())
    .addOption(timeoutOption())
    .passThroughOptions()
    .action(lazy(() => import("../commands/init.ts"), "init"));
  program
    .command("check")
    .description("judge calls without running or recording them")
    .argument("<calls>", "a JSON or JSON Lines file of calls, or - for standard input")
    .addOption(policyOption())
    .addOption(projectOption())
    .option("--hosts <file>", "a JSON map of names to addresses, in place of DNS")
    .addOption(jsonOption())
    .action(lazy(() => import("../commands/check.ts"), "check"));
  program
    .command("test")
    .description("run a policy's examples, and find rules that can never match")
    .usage("[options] [-- <command> [args...]]")
    .argument("[command...]", "a stdio MCP server, whose tools the policy is compared with")
    .addOption(policyOption())
    .option("--hosts <file>", "a JSON map of names to addresses (default: every name is public)")
    .addOption(serverOption())
    .addOption(timeoutOption())
    .option("--strict", "fail on warnings too")
    .addOption(jsonOption())
    .passThroughOptions()
    .action(lazy(() => import("../commands/test.ts"), "test"));
}
