import { badUsage } from "../../base/errors.ts";
import type { Host } from "../../base/hosts.ts";
import { runStdioProxy } from "../../doors/mcp/stdio.ts";
import { type Connect, childServer } from "../../doors/mcp/upstream.ts";
import type { ListenSettings } from "../../doors/mcp-http/listen/proxy.ts";
import { stateFolder } from "../../gate/home.ts";
import { flushSpans, traced } from "../../gate/signals/tracing.ts";
import { sha256 } from "../../ledger/chain.ts";
import { projectFolder } from "../places.ts";
import { tuneForServing } from "../warm-up.ts";
import { withGate } from "../with-gate.ts";

interface ProxyOptions extends Partial<ListenSettings> {
  policy: string;
  run?: string;
  parent?: string;
  host?: Host;
  project?: string;
  server?: string;
  url?: string;
  header?: string[];
  headerEnv?: string[];
  followRoots?: boolean;
}

interface Target {
  connect: Connect;
  /** What tells this server from others in a run's name. */
  words: string[];
  label: string;
  /** What an approval is bound to. */
  identity: string;
}

const LISTEN_OPTIONS = ["listenTokenFile", "tlsCert", "tlsKey", "maxSessions", "sessionIdle"] as const;

const LAUNCHER =
  /^(?:node|npx|npm|pnpm|yarn|bunx?|deno|uvx?|pipx|python[\d.]*|docker|podman|cmd|sh|bash|env|run|exec|dlx|c)$/i;

/** A word that the operator will recognise: `npx -y @scope/server-files@2 /work` gives `server-files`. */
function labelOf(words: string[]): string {
  const names = words
    .filter((word) => !word.startsWith("-") && !word.includes("="))
    .map((word) => {
      const parts = word.split(/[/\\]/).map((part) => part.replace(/(?:@[^@]*|\.[a-z]{2,3})$/i, ""));
      return parts.findLast((part) => !/^(?:index|main|cli|dist|build|bin|src|lib|)$/.test(part)) ?? "";
    });
  return names.find((name) => /^\w[\w.-]{0,31}$/.test(name) && !LAUNCHER.test(name)) ?? "mcp";
}

async function targetOf(words: string[], { url, header: lines = [], headerEnv = [] }: ProxyOptions): Promise<Target> {
  const header = [...lines, ...headerEnv];
  const [command, ...args] = words;
  if (url === undefined) {
    if (command === undefined) throw badUsage("Name a server: its command after `--`, or its address with --url.");
    if (/^https?:\/\//i.test(command)) throw badUsage("That is an address, not a command. Put --url in front of it.");
    if (header.length > 0)
      throw badUsage("--header needs --url. A stdio server takes credentials from its environment.");
    const identity = JSON.stringify([process.cwd(), words]);
    return { connect: childServer(command, args), words, label: labelOf(words), identity };
  }
  if (command !== undefined) throw badUsage("Give a command or --url, not both. Put each --header in single quotes.");
  const { remoteServer } = await import("../../doors/mcp-http/remote/connect.ts");
  const { connect, href, hostname } = remoteServer(url, header, stateFolder());
  const label = /^[\w.-]{1,48}$/.test(hostname) ? hostname : "mcp";
  // Hashed, because either may hold a secret.
  return { connect, words: [href], label, identity: sha256(JSON.stringify([href, header])) };
}

/** The HTTP code is loaded only when it is asked for. */
async function doorOf(options: ProxyOptions): Promise<typeof runStdioProxy> {
  const { listen } = options;
  if (listen !== undefined)
    return (await import("../../doors/mcp-http/listen/proxy.ts")).httpProxy({ ...options, listen });
  const stray = LISTEN_OPTIONS.find((name) => options[name] !== undefined);
  if (stray) throw badUsage(`--${stray.replace(/[A-Z]/g, "-$&").toLowerCase()} needs --listen.`);
  return runStdioProxy;
}

export async function proxy(commandLine: string[], options: ProxyOptions): Promise<void> {
  const { policy, run, parent, host, server } = options;
  const target = await targetOf(commandLine, options);
  const serve = await doorOf(options);
  const label = server === undefined ? target.label : labelOf([server]);
  const upstream = { identity: target.identity, named: server !== undefined };
  // A name that changed on each start would let a reconnect escape `kill`.
  const defaultRun = (path: string) =>
    `${label}-${sha256(JSON.stringify([path, parent ?? host, server ?? target.words])).slice(0, 6)}`;
  const projects = [projectFolder(options.project)];
  const hosting = host && { host, conversation: false };
  process.exitCode = await withGate({ policy, projects, run, defaultRun, parent, hosting, upstream }, async (gate) => {
    if (host && server !== undefined && options.listen === undefined) {
      await (await import("../../doors/hooks/presence.ts")).announceProxy(host, server, gate.connection);
    }
    tuneForServing();
    const { connect } = target;
    return serve({ gate: await traced(gate), server, connect, followRoots: options.followRoots }).finally(flushSpans);
  });
}
