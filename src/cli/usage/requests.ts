import { type Command, Option } from "commander";
import { duration, jsonOption, reasonOption } from "../options.ts";
import { lazy } from "./lazy.ts";

export function addRequests(program: Command): void {
  const load = () => import("../commands/requests.ts");
  program
    .command("watch")
    .description("answer waiting calls as they come, one key for each action")
    .option("--run <name>", "only this run's")
    .addOption(new Option("--for <duration>", "how long `w` approves for").argParser(duration).default(900_000, "15m"))
    .option("--json", "ask nothing, and print a JSON line for each new request")
    .action(lazy(() => import("../watch/watch.ts"), "watch"));
  program
    .command("pending")
    .description("show the calls that wait for a person")
    .option("--run <name>", "only this run's")
    .addOption(jsonOption())
    .action(lazy(load, "pending"));
  program
    .command("approve")
    .description("let that exact call run once")
    .argument("<id>", "a request, from `pending`")
    .option("--for <duration>", "also let like calls of that run and tool pass for this long, such as 15m", duration)
    .option("--fingerprint <hash>", "approve only if the request has this fingerprint")
    .action(lazy(load, "approve"));
  program
    .command("reject")
    .description("refuse a waiting call")
    .argument("<id>", "a request, from `pending`")
    .addOption(reasonOption())
    .action(lazy(load, "reject"));
  program
    .command("revoke")
    .description("take back a grant, an unspent approval or a rejection")
    .argument("<id>", "its request's id; `status` lists grants and approvals")
    .action(lazy(load, "revoke"));
}
