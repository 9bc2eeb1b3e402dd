import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../base/duration.ts";
import { ROLES } from "../../base/token.ts";
import { addGateFlags } from "../gate-flags.ts";
import { between, duration, jsonOption, policyOption, port, reasonOption } from "../options.ts";
import { lazy } from "./lazy.ts";

const THROUGH_A_SIDECAR = new Set([
  ...["hook", "supervise", "learn", "replay", "always"],
  ...["watch", "pending", "approve", "reject", "revoke", "status", "pause", "resume", "clip", "kill", "restart"],
  ...["log", "verify", "checkpoint", "incident", "prune", "outcomes", "reconcile"],
]);

const MAX_CAPACITY = 100_000;
const LONGEST_DRAIN = 3_600_000;

function publicUrls(text: string, earlier: URL[] = []): URL[] {
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url && url.href === `${url.origin}/`) return [...earlier, url];
  throw new InvalidArgumentError("Give a scheme and a host with no path, such as https://gate.example.com.");
}

function drain(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined && milliseconds <= LONGEST_DRAIN) return milliseconds;
  throw new InvalidArgumentError("Give a duration of an hour at most, such as 5s.");
}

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
    .option("--unsafe-plain-http", "do without TLS beyond loopback, where something else keeps tokens off the wire")
    .option("--public-url <url>", "what callers know a balancer in front of it by; may be repeated", publicUrls)
    .option("--monitor <address>", "also offer /metrics, /healthz and /readyz, with no token, on PORT or HOST:PORT")
    .option("--capacity <number>", "most calls in flight, and as many held (default: 4096)", between(1, MAX_CAPACITY))
    .option("--drain <duration>", "once told to stop, go on serving for this long while /readyz fails", drain)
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
