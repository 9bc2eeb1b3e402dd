import { runStdioProxy } from "../../doors/mcp/stdio.ts";
import { sha256 } from "../../ledger/chain.ts";
import { withGate } from "../with-gate.ts";

interface ProxyOptions {
  policy: string;
  run?: string;
  parent?: string;
  server?: string;
}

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

export async function proxy(commandLine: string[], { policy, run, parent, server }: ProxyOptions): Promise<void> {
  const [command = "", ...args] = commandLine;
  const label = labelOf(server === undefined ? commandLine : [server]);
  const upstream = { identity: JSON.stringify([process.cwd(), commandLine]), named: server !== undefined };
  // A name that changed on each start would let a reconnect escape `kill`.
  const defaultRun = (path: string) =>
    `${label}-${sha256(JSON.stringify([path, parent, server ?? commandLine])).slice(0, 6)}`;
  process.exitCode = await withGate({ policy, run, defaultRun, parent, upstream }, (gate) =>
    runStdioProxy({ gate, server, command, args }),
  );
}
