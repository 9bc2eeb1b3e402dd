import type { Command } from "commander";
import { jsonOption, policyOption } from "../options.ts";
import { lazy } from "./lazy.ts";

export function addAuthoring(program: Command): void {
  program
    .command("check")
    .description("judge calls without running or recording them")
    .argument("<calls>", "a JSON or JSON Lines file of calls, or - for standard input")
    .addOption(policyOption())
    .option("--hosts <file>", "a JSON map of names to addresses, in place of DNS")
    .addOption(jsonOption())
    .action(lazy(() => import("../commands/check.ts"), "check"));
}
