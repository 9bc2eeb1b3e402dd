import { type Command, Option } from "commander";
import { CODES, VERDICTS } from "../../base/decision.ts";
import { jsonOption, moment } from "../options.ts";
import { lazy } from "./lazy.ts";

export function addRecords(program: Command): void {
  const load = () => import("../commands/records.ts");
  program
    .command("log")
    .description("print the records, oldest first")
    .option("--run <name>", "only this run and its descendants")
    .option("--tool <name>", "only this tool")
    .addOption(new Option("--verdict <verdict>", "only decisions with this verdict").choices(VERDICTS))
    .addOption(new Option("--code <code>", "only decisions with this violation").choices(Object.keys(CODES)))
    .option("--since <time>", "only from this age (2h) or ISO time", moment)
    .option("-f, --follow", "go on printing new records")
    .addOption(jsonOption())
    .action(lazy(load, "log"));
  program
    .command("verify")
    .description("check that no record was edited, removed or reordered")
    .option("--checkpoint <file>", "also check that nothing was cut or rewritten since this checkpoint")
    .addOption(jsonOption())
    .action(lazy(load, "verify"));
  program
    .command("checkpoint")
    .description("print the head of every chain, to keep somewhere else")
    .option("--out <file>", "write it to a new file")
    .addOption(jsonOption().hideHelp())
    .action(lazy(load, "checkpoint"));
  program
    .command("incident")
    .description("write one self-contained JSON report on a run and its descendants")
    .argument("<run>")
    .option("--out <file>", "write it to a new file, not to standard output")
    .option("--json", "on one line")
    .action(lazy(load, "incident"));
  program
    .command("prune")
    .description("delete old records; the rest stay verifiable")
    .requiredOption("--before <time>", "an age (90d) or ISO time", moment)
    .action(lazy(load, "prune"));
}
