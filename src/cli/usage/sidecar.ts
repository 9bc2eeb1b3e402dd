import { type Command, Option } from "commander";
import { ROLES } from "../../base/token.ts";
import { addGateFlags } from "../gate-flags.ts";
import { duration, jsonOption, policyOption, port, reasonOption } from "../options.ts";
import { lazy } from "./lazy.ts";

const THROUGH_A_SIDECAR = new Set(
  "proxy hook supervise watch pending approve reject revoke status pause resume clip kill restart log verify checkpoint incident prune".split(
    " ",
  ),
);

export function addSidecar(program: Command): void {
  program
    .command("serve")
    .description("offer the gate over HTTP, to holders of credentials")
    .addOption(policyOption())
    .option("--port <number>", "the port; 0 takes a free one (default: 7468)", port)
    .option("--socket <path>", "listen on a Unix socket, and on no port unless one is named")
    .option("--host <address>", "listen here and not on loopback; needs TLS")
    .option("--tls-cert <file>", "a PEM certificate")
    .option("--tls-key <file>", "its PEM key")
    .addOption(jsonOption())
    .action(lazy(() => import("../commands/serve.ts"), "serve"));

  const load = () => import("../commands/credential.ts");
  const credential = program.command("credential").description("issue, list and revoke the sidecar's tokens");
  credential
    .command("issue")
    .description("write a new token to a new private file")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).makeOptionMandatory())
    .option("--run <name>", "the run of a workload or a supervisor; it need not have started")
    .option("--label <text>", "who or what holds it, for lists and records")
    .option("--expires <duration>", "how long it lasts (default: 90d)", duration)
    .requiredOption("--out <file>", "where to write the token")
    .addOption(jsonOption())
    .action(lazy(load, "issue"));
  credential.command("list").description("show every credential").addOption(jsonOption()).action(lazy(load, "list"));
  credential
    .command("revoke")
    .description("end a credential at once")
    .argument("<id>", "from `credential list`")
    .addOption(reasonOption())
    .action(lazy(load, "revoke"));

  const others = program.commands.filter((command) => THROUGH_A_SIDECAR.has(command.name()));
  for (const command of [...others, ...credential.commands]) addGateFlags(command);
}
