// Runs MCP's conformance suite against a server, directly and through `proxy --listen`, and fails if a check is lost.
//
//   tsx scripts/conformance.ts --url URL [--stdio COMMAND] -- RUNNER...
//
// URL is the server over Streamable HTTP, COMMAND a shell command for the same server over stdio, and RUNNER the
// command line of @modelcontextprotocol/conformance.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startOnFreePort } from "../bench/support/http-server.ts";
import { CLI, inScratchFolder, plainEnvironment } from "../bench/support/measure.ts";

const REVISIONS = ["2025-11-25", "2026-07-28"];
// The suite calls tools that fail, and makes bad requests, on purpose.
const POLICY = "version: 1\ntools: { '*': allow }\nrun: { halt: off }\n";

interface Check {
  id: string;
  status: string;
  errorMessage?: string;
}

const { values, positionals } = parseArgs({
  options: { url: { type: "string" }, stdio: { type: "string" }, cli: { type: "string", default: CLI } },
  allowPositionals: true,
});
const [runner, ...runnerArgs] = positionals;
const { url, stdio, cli } = values;
if (url === undefined || runner === undefined) {
  console.error("Usage: tsx scripts/conformance.ts --url URL [--stdio COMMAND] [--cli FILE] -- RUNNER...");
  process.exit(2);
}

/** Every check, by scenario, id and turn: some ids come more than once. */
async function runSuite(target: string, revision: string, folder: string): Promise<Map<string, Check>> {
  const output = mkdtempSync(join(folder, "results-"));
  const args = [...runnerArgs, "server", "--url", target, "--requirements", revision, "-o", output];
  await once(spawn(runner as string, args, { stdio: "ignore" }), "exit");
  const checks = new Map<string, Check>();
  for (const name of readdirSync(output)) {
    const scenario = name.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, "");
    const turns = new Map<string, number>();
    for (const check of JSON.parse(readFileSync(join(output, name, "checks.json"), "utf8")) as Check[]) {
      turns.set(check.id, (turns.get(check.id) ?? 0) + 1);
      checks.set(`${scenario}: ${check.id} #${turns.get(check.id)}`, check);
    }
  }
  return checks;
}

const passedIn = (checks: Map<string, Check>) =>
  [...checks.keys()].filter((key) => checks.get(key)?.status === "SUCCESS");

const rows = await inScratchFolder(async (folder) => {
  const policy = join(folder, "gatelatch.yaml");
  writeFileSync(policy, POLICY);
  const upstreams = { HTTP: ["--url", url], ...(stdio && { stdio: ["--", "sh", "-c", stdio] }) };
  const results = [];
  for (const revision of REVISIONS) {
    const direct = passedIn(await runSuite(url, revision, folder));
    if (direct.length === 0) throw new Error("No check passed without the proxy. Check the runner and the URL.");
    for (const [upstream, words] of Object.entries(upstreams)) {
      const command = [process.execPath, cli, "proxy", "--policy", policy, "--listen", "{port}", ...words];
      const proxy = await startOnFreePort(command, plainEnvironment(folder));
      const checks = await runSuite(proxy.url, revision, folder).finally(proxy.stop);
      const proxied = passedIn(checks);
      const missing = direct.filter((key) => !proxied.includes(key));
      // The runner skips, with INFO, a check that needs the server to close a stream. A stdio server has none.
      const lost = missing.filter((key) => upstream !== "stdio" || checks.get(key)?.status !== "INFO");
      for (const key of missing) {
        const { status = "not run", errorMessage = "" } = checks.get(key) ?? {};
        console.log(
          `${lost.includes(key) ? "Lost" : "Skipped"} in ${revision} over ${upstream}: ${key}: ${status} ${errorMessage}`,
        );
      }
      results.push({ revision, upstream, direct: direct.length, proxied: proxied.length, lost: lost.length });
    }
  }
  return results;
});
console.table(rows);
process.exitCode = rows.some(({ lost }) => lost > 0) ? 1 : 0;
