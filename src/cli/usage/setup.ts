import { Argument, type Command, Option } from "commander";
import { HOSTS } from "../../base/hosts.ts";
import { jsonOption } from "../options.ts";
import { lazy } from "./lazy.ts";

const hostArgument = () =>
  new Argument("[host]", "one editor or coding agent, in place of all that are installed").choices(HOSTS);

export function addSetup(program: Command): void {
  program
    .command("setup")
    .description("put your agents' tools and MCP servers behind the gate")
    .addArgument(hostArgument())
    .option("--config <file>", "edit this file of the host's, and no other")
    .option("--policy <file>", "the policy, written if missing (default: ~/.config/gatelatch/gatelatch.yaml)")
    .option("--post", "bring back the hook after each tool, which masks its result and sees its outcome")
    .option("--no-post", "do without that hook, now and in later runs")
    .option("--yes", "apply the changes without asking")
    .addOption(new Option("--undo", "take out what set-up added").conflicts(["policy", "print", "post"]))
    .option("--print", "print entries to paste, and edit no host's file")
    .action(lazy(() => import("../setup/setup.ts"), "setup"));
  program
    .command("doctor")
    .description("say which of your agents' tools are gated and which are open")
    .addArgument(hostArgument())
    .addOption(jsonOption())
    .action(lazy(() => import("../setup/doctor/doctor.ts"), "doctor"));
  program.command("extension", { hidden: true }).action(lazy(() => import("../setup/extension.ts"), "extension"));
}
