import { type Command, InvalidArgumentError, Option } from "commander";
import { HOSTS } from "../../base/hosts.ts";
import { addGateFlags } from "../gate-flags.ts";
import { between, duration, gather, policyOption, projectOption } from "../options.ts";
import { lazy } from "./lazy.ts";

/** Hosts expand a reference in a server's arguments themselves, which would put the secret on the command line. */
function headerFromEnv(text: string, earlier: string[] = []): string[] {
  const [, name, variable] = /^([\w-]+)=(\w+)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Give a header and a variable, as in Authorization=MY_TOKEN.");
  return [...earlier, `${name}: \${${variable}}`];
}

export function addProxy(program: Command): void {
  const proxy = program
    .command("proxy")
    .description("gate an MCP server, local or remote")
    .usage("[options] (--url <url> | -- <command> [args...])")
    .argument("[command...]", "a stdio server's command line")
    .addOption(policyOption())
    .option("--run <name>", "the run to join or start (default: made from the policy and the server)")
    .option("--parent <run>", "make the run a child of this one, bound by its policy and its fate")
    .addOption(
      new Option(
        "--host <host>",
        "make the run a child of this host's; --server is then the host's name for the server",
      )
        .choices(HOSTS)
        .conflicts("parent"),
    )
    .addOption(projectOption())
    .option("--server <name>", "this server's name in the policy's SERVER/NAME entries")
    .option("--url <url>", "a Streamable HTTP server, in place of a command")
    .option(
      "--header <line>",
      // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the option's own syntax
      "send 'Name: value' to --url; ${NAME} is read from the environment (repeatable)",
      gather,
    )
    .option("--header-env <name=variable>", "send that variable's value as a header (repeatable)", headerFromEnv)
    .addOption(
      new Option(
        "--follow-roots",
        "judge relative paths from the client's first root, if the server asks for roots",
      ).conflicts("listen"),
    )
    .option("--listen <address>", "serve Streamable HTTP, not stdio, at [HOST:]PORT or unix:PATH")
    .option("--listen-token-file <file>", "require the bearer token in this file, which is made if missing")
    .option("--tls-cert <file>", "a PEM certificate for --listen")
    .option("--tls-key <file>", "its PEM key")
    .option("--max-sessions <count>", "how many sessions --listen keeps (default: 64)", between(1, 100_000))
    .option("--session-idle <duration>", "end a session that is idle for this long (default: 30m)", duration)
    .passThroughOptions()
    .action(lazy(() => import("../commands/proxy.ts"), "proxy"));
  addGateFlags(proxy);
}
