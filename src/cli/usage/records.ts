import { type Command, Option } from "commander";
import { CODES, VERDICTS } from "../../base/decision.ts";
import { between, duration, gather, jsonOption, moment } from "../options.ts";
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
  addOutcomes(program);
  addVerify(program);
  program
    .command("incident")
    .description("write one self-contained JSON report on a run and its descendants")
    .argument("<run>", "a run's name, from `status`")
    .option("--out <file>", "write it to a new file, not to standard output")
    .option("--json", "print it on one line")
    .action(lazy(load, "incident"));
  program
    .command("prune")
    .description("delete old records; the rest stay verifiable")
    .requiredOption("--before <time>", "delete those from before this age (90d) or ISO time", moment)
    .action(lazy(load, "prune"));
}

function addVerify(program: Command): void {
  const load = () => import("../commands/verify.ts");
  program
    .command("verify")
    .description("check that no record or stored authority was edited, removed or reordered")
    .argument("[file]", "check this backup, exported log or signed checkpoint, and no ledger")
    .option("--checkpoint <file>", "also check that nothing was cut or rewritten since this checkpoint")
    .option("--key <file>", "the public key with which the checkpoint must be signed")
    .addOption(jsonOption())
    .action(lazy(load, "verify"));
  program
    .command("checkpoint")
    .description("print a fingerprint of the records, to keep elsewhere for `verify`")
    .option("--sign <file>", "sign it with this private key")
    .option("--out <file>", "write it to a new file")
    .addOption(jsonOption().hideHelp())
    .action(lazy(load, "checkpoint"));
  program
    .command("keygen")
    .description("make an Ed25519 key pair for signing checkpoints")
    .option("--out <file>", "the private key's new file; the public key's ends in .pub", "gatelatch.key")
    .addOption(jsonOption())
    .action(lazy(load, "keygen"));
}

function withScope(command: Command): Command {
  return command
    .option("--run <name>", "only this run and its descendants")
    .option("--tool <name>", "only this tool; may be repeated", gather)
    .option("--since <time>", "only admissions from this age (2h) or ISO time", moment)
    .option("--until <time>", "only admissions before this age or ISO time", moment);
}

function addOutcomes(program: Command): void {
  const load = () => import("../commands/outcomes.ts");
  withScope(program.command("outcomes"))
    .description("show allowed calls whose outcome is unknown")
    .option("--limit <number>", "show this many at most (default: 100)", between(1, 999_999_999))
    .addOption(jsonOption())
    .action(lazy(load, "outcomes"));
  withScope(program.command("reconcile"))
    .description("compare a statement or export with the calls that were allowed")
    .argument("<file>", "CSV, JSON or JSON Lines; - for standard input")
    .option("--key <field[=column]>", "what names one effect, such as an idempotency key")
    .option("--amount <field[=column]>", "compare this as an exact decimal")
    .option("--scale <factor>", "turns the file's amounts into the arguments': 100, 0.01, -1", Number)
    .option("--match <field[=column]>", "compare this too; may be repeated (default: pair them by name)", gather)
    .option("--time <column>", "when each effect happened")
    .option("--within <duration>", "how long after its admission that may be (default: 3d)", duration)
    .option("--where <column=value>", "only such rows are effects; also !=; may be repeated", gather)
    .addOption(
      new Option("--decimal <mark>", "the file's decimal mark, where 1,234 could mean either").choices([
        "point",
        "comma",
      ]),
    )
    .addOption(
      new Option("--dates <order>", "the order in the file's dates, where 01/02/2027 could mean either").choices([
        "dmy",
        "mdy",
      ]),
    )
    .option("--encoding <name>", "such as windows-1252 or utf-16 (default: utf-8)")
    .addOption(jsonOption())
    .action(lazy(load, "reconcile"));
}
