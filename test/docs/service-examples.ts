import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { runProgram } from "../doors/library/support.ts";
import { markerServer, refusalOf } from "../support/mcp.ts";
import { clientOf } from "../support/sidecar.ts";
import { startCollector } from "../support/signals.ts";
import { until } from "../support/site.ts";
import { example, notRun, runBy } from "./example.ts";
import { blockOf } from "./pages.ts";
import { withPayments } from "./record-examples.ts";
import { createShell, MARKER, steady } from "./shell.ts";

const SUPERVISED = () => blockOf("docs/credentials.md", "renew: supervisor");

/** A shell with the `server.js` and `agent.py` that the pages leave to their reader. */
function withPrograms(policy = blockOf("docs/sidecar.md", "version: 1")) {
  const shell = createShell(policy);
  const server = markerServer(shell);
  shell.put("server.js", `process.argv[2] = ${JSON.stringify(server.command[2])}; import(${JSON.stringify(MARKER)});`);
  shell.program("python", 'echo "$GATELATCH_RUN $GATELATCH_TOKEN_FILE"; exec sleep 600');
  const tokenIn = (file) => readFileSync(shell.path(file), "utf8").trim();
  return Object.assign(shell, {
    server,
    clientWith: (file) => clientOf(shell.swap("http://127.0.0.1:7468"), tokenIn(file)),
  });
}

/** As sidecar.md starts it. */
async function withSidecar() {
  const shell = withPrograms();
  await shell.type(blockOf("docs/sidecar.md", "gatelatch serve"));
  return shell;
}

async function expectGated(client, { server }) {
  await client.call("pay", { amount: 1200 });
  expect(refusalOf(await client.call("pay", { amount: 9000 }))).toEqual(["rule_denied"]);
  expect(server.effects()).toEqual([{ tool: "pay", args: { amount: 1200 } }]);
}

export const SERVICE_EXAMPLES = [
  example("docs/sidecar.md", ["gatelatch proxy", "gatelatch serve"], async (text) => {
    const shell = await withSidecar();
    await expectGated((await shell.type(text))[0], shell);
  }),
  runBy("docs/sidecar.md", ["curl -s", "import json", "def post"], "test/doors/sidecar/docs.test.ts"),
  example("docs/sidecar.md", "openGate", async (text) => {
    const shell = await withSidecar();
    const program = `import { openGate } from "gatelatch";\n${shell.swap(text)}
      console.log((await gate.admit({ tool: "pay", args: { amount: 9000 } })).verdict);`;
    expect(await runProgram(shell, program)).toEqual({ code: 0, stdout: "deny\n", stderr: "" });
  }),
  example("docs/credentials.md", "credential list", async (text) => {
    const shell = createShell();
    shell.swaps["409f5e8ba0"] = "$(gatelatch credential list --json | jq -rs '.[0].id')";
    await shell.type(text);
    expect(await shell.ok("credential", "list")).toContain("revoked");
  }),
  example("docs/credentials.md", "# As the operator", async (text) => {
    const shell = withPrograms();
    // One user plays both parts. The sidecar's own tests use two.
    Object.assign(shell.swaps, {
      "sudo install -o agent": "install",
      "/home/agent": shell.env.HOME,
      "/etc/gatelatch": shell.workspace,
      "/run/gatelatch": shell.root,
    });
    await expectGated((await shell.type(text)).at(-1), shell);
  }),
  example("docs/credentials.md", '"supervised"', async (text) => {
    const shell = withPrograms(SUPERVISED());
    await shell.type("gatelatch credential issue --role supervisor --run billing --out token\ngatelatch serve");
    expect((await shell.clientWith("token").post("/v1/runs/billing/heartbeat")).body).toEqual(JSON.parse(text));
  }),
  example("docs/supervision.md", "gatelatch kill", async (text) => {
    const [supervisor] = await withPrograms().type(text);
    expect([await supervisor.ended, supervisor.output]).toEqual([1, expect.stringMatching(/^nightly/)]);
  }),
  example("docs/supervision.md", "--agent-token-file", async (text) => {
    const shell = withPrograms(SUPERVISED());
    await shell.type("gatelatch serve");
    expect((await shell.type(text)).at(-1).output).toBe(`nightly ${shell.path("agent.token")}\n`);
  }),
  example("docs/monitoring.md", ["--monitor", '"event":"draining"'], async (text) => {
    const [sidecar] = await createShell().type(text);
    process.kill(-sidecar.child.pid, "SIGTERM");
    await sidecar.ended;
    expect(steady(sidecar.output)).toContain(steady(blockOf("docs/monitoring.md", '"event":"draining"')));
  }),
  runBy("docs/monitoring.md", "groups:", "test/doors/sidecar/monitoring.test.ts"),
  example("docs/monitoring.md", "OTEL_", async (text) => {
    const [shell, collector] = [withPrograms(), await startCollector()];
    shell.swaps["http://collector:4318"] = collector.url;
    shell.env.OTEL_BSP_SCHEDULE_DELAY = "10";
    await shell.type(`gatelatch credential issue --role workload --run billing --out token\n${text}`);
    await shell.clientWith("token").admit("pay", { amount: 1 });
    expect((await until(() => collector.posts[0])).body.toString()).toContain("gatelatch.admit");
  }),
  example("docs/deploy.md", "--out billing.token", async (text) => {
    const shell = withPrograms();
    await shell.type(`gatelatch credential issue --role operator --out operator.token\ngatelatch serve\n${text}`);
    expect(await shell.clientWith("billing.token").admit("pay", { amount: 1 })).toBe("allow");
  }),
  notRun(
    "docs/deploy.md",
    ["docker compose", "docker build"],
    "It needs a Docker engine. test/deploy.test.ts checks the files.",
  ),
  notRun("docs/deploy.md", "systemctl", "It installs a system service. test/deploy.test.ts checks the unit."),
  notRun("docs/deploy.md", "backend nodes", "It needs HAProxy, certificates and two more machines."),
];

const DATABASE = "postgres://gatelatch:PASSWORD@db.example.com/gatelatch";

/** Each `check` also gets the URL of an empty database. */
export const POSTGRES_EXAMPLES = [
  example("docs/backups.md", "store copy", async (text, database) => {
    const shell = await withPayments();
    shell.swaps[DATABASE] = `'${database}'`;
    const results = await shell.type(`${text}gatelatch log --tool pay\ngatelatch pause billing`);
    expect(results.at(-2).output).toContain("allow");
    expect((await shell.run(["pause", "billing"])).code).toBe(1);
  }),
  example("docs/postgres.md", "export GATELATCH_STORE", async (text, database) => {
    const shell = withPrograms();
    Object.assign(shell.swaps, { [`${DATABASE}?sslmode=verify-full`]: database, "/etc/gatelatch": shell.workspace });
    const [exporting, serving, killing] = text.split("\n");
    await shell.type(`${exporting}\ngatelatch credential issue --role workload --run billing --out token\n${serving}`);
    const pay = () => shell.clientWith("token").admit("pay", { amount: 1 });
    expect(await pay()).toBe("allow");
    await shell.type(killing);
    expect(await pay()).toBe("killed");
  }),
];
