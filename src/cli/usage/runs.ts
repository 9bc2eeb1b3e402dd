import type { Command } from "commander";
import { duration, jsonOption, policyOption, projectOption, reasonOption } from "../options.ts";
import { lazy } from "./lazy.ts";

const RUN = "a run's name, from `status`";

export function addRuns(program: Command): void {
  program
    .command("supervise")
    .description("start an agent, keep its run alive, and stop it when the run ends")
    .usage("--run <name> [options] -- <command> [args...]")
    .argument("<command...>", "the agent's command line")
    .option("--run <name>", "the run, which from now on only heartbeats keep alive")
    .addOption(policyOption())
    .addOption(projectOption())
    .option("--parent <run>", "make the run a child of this one")
    .option("--lease <duration>", "how long the run outlives its last heartbeat (default: run.lease, or 10s)", duration)
    .option("--agent-token-file <file>", "with --gate: a workload token to hand to the agent")
    .passThroughOptions()
    .action(lazy(() => import("../commands/supervise.ts"), "supervise"));
  const load = () => import("../commands/runs.ts");
  program
    .command("status")
    .description("show runs, with their grants and budgets")
    .argument("[run]", "only this run")
    .addOption(jsonOption())
    .action(lazy(load, "status"));
  program
    .command("pause")
    .description("refuse a run's calls until it is resumed")
    .argument("[run]", RUN)
    .option("--all", "pause everything, new runs too")
    .addOption(reasonOption())
    .action(lazy(load, "pause"));
  program
    .command("resume")
    .description("undo a pause or a halt")
    .argument("[run]", RUN)
    .option("--all", "undo `pause --all`")
    .action(lazy(load, "resume"));
  program
    .command("clip")
    .description("take one tool away from a run and its descendants")
    .argument("<run>", RUN)
    .argument("<tool>", "NAME or SERVER/NAME")
    .option("--undo", "give the tool back")
    .action(lazy(load, "clip"));
  program
    .command("kill")
    .description("end a run and its descendants for good, and stop their servers")
    .argument("<run>", RUN)
    .addOption(reasonOption())
    .action(lazy(load, "kill"));
  program
    .command("restart")
    .description("give a dead run's name to a new run")
    .argument("<run>", RUN)
    .action(lazy(load, "restart"));
}
