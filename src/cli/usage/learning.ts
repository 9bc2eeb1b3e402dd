import { type Command, Option } from "commander";
import { jsonOption, moment } from "../options.ts";
import { lazy } from "./lazy.ts";

function addSource(command: Command): Command {
  return command
    .option("--run <names...>", "only these runs and their descendants")
    .option("--since <time>", "only from this age (2h) or ISO time", moment)
    .addOption(
      new Option("--from <file>", "read a file from `log --json`, not the ledger").conflicts(["run", "since"]),
    );
}

export function addLearning(program: Command): void {
  addSource(program.command("learn").description("write a tight policy from the records of real work"))
    .option(
      "--policy <file>",
      "the policy that was in force, whose roles and restrictions are kept (default: the runs')",
    )
    .option("--base <folder>", "where the tools start relative paths (default: the working folder)")
    .option("--out <file>", "write it to a new file, not to standard output")
    .option("--force", "let --out replace a file")
    .action(lazy(() => import("../commands/learn.ts"), "learn"));
  addSource(program.command("replay").description("show which past decisions another policy would change"))
    .requiredOption("--policy <file>", "the new policy")
    .option("--project <folder>", "what `$PROJECT` stands for (default: what it did in each run)")
    .option("--hosts <file>", "a JSON map of name to addresses; other names count as public")
    .addOption(jsonOption())
    .action(lazy(() => import("../commands/replay.ts"), "replay"));
  program
    .command("always")
    .description("add the narrowest rule that lets a waiting call pass, after showing it")
    .argument("<id>", "a request, from `pending`")
    .option("--yes", "add it without asking")
    .option("--digest <hash>", "add it without asking, if it is still the change that was previewed")
    .addOption(jsonOption())
    .action(lazy(() => import("../commands/always.ts"), "always"));
}
