import { spawnSync } from "node:child_process";
import { chmodSync, chownSync, cpSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { lineClient, markerServer, refusalOf } from "../../support/mcp.ts";
import { startServe } from "../../support/sidecar.ts";
import { CLI, createSite, jsonLines, until } from "../../support/site.ts";

// Numbers only: no account is made.
const [OPERATOR, AGENT] = [61_001, 61_002].map((id) => ({ uid: id, gid: id }));
const PROJECT = join(import.meta.dirname, "../../..");

/** The program, where any user can read it. The checkout may be in a private home. */
function install(folder) {
  cpSync(dirname(CLI), join(folder, "dist"), { recursive: true });
  chmodSync(join(folder, "dist"), 0o755);
  for (const name of ["libsql", "@libsql", "@neon-rs", "detect-libc"]) {
    cpSync(join(PROJECT, "node_modules", name), join(folder, "node_modules", name), { recursive: true });
  }
  cpSync(join(PROJECT, "test/support/marker-server.mjs"), join(folder, "marker-server.mjs"));
  return join(folder, "dist/cli.js");
}

test("the agent's user works through the proxy, and cannot approve, resume, edit policy or alter records", async ({
  skip,
}) => {
  if (process.platform === "win32") skip("Windows has no numeric users.");
  if (process.getuid() !== 0) {
    if (process.env.CI) throw new Error("CI must run this test as root, since only root can act as two users.");
    skip("Only root can act as two users. Run it with sudo.");
  }
  const site = createSite();
  chmodSync(site.root, 0o755);
  const cli = install(join(site.root, "program"));
  const folderOf = (name, user, mode) => {
    const folder = join(site.root, name);
    mkdirSync(folder, { mode });
    chownSync(folder, user.uid, user.gid);
    return folder;
  };
  const [office, lobby] = [folderOf("office", OPERATOR, 0o700), folderOf("lobby", OPERATOR, 0o755)];
  const desk = folderOf("desk", AGENT, 0o700);
  const [state, gate, tokenFile] = [join(office, "state"), `unix:${join(lobby, "gate.sock")}`, join(desk, "agent.txt")];
  const rules = { tools: { read: "allow", write: "ask" }, paths: { write: [desk] }, approvals: { wait: "1m" } };
  const policy = site.setPolicy(rules, join(lobby, "gatelatch.yaml"));
  chownSync(policy, OPERATOR.uid, OPERATOR.gid);

  const operator = { ...OPERATOR, cwd: office, env: { HOME: office, GATELATCH_HOME: state, GATELATCH_DESKTOP: "off" } };
  const agent = { ...AGENT, cwd: desk, env: { HOME: desk, GATELATCH_URL: gate, GATELATCH_TOKEN_FILE: tokenFile } };
  const node = (user, ...args) => spawnSync(process.execPath, args, { ...user, encoding: "utf8" });
  const operate = (...args) => {
    const { status, stdout, stderr } = node(operator, cli, ...args);
    expect([status, stderr]).toEqual([0, ""]);
    return stdout;
  };
  operate("credential", "issue", "--role", "workload", "--run", "agent", "--out", "token");
  renameSync(join(office, "token"), tokenFile);
  chownSync(tokenFile, AGENT.uid, AGENT.gid);
  await startServe({ policy }, ["--socket", gate.slice("unix:".length)], { ...operator, cli });

  const server = markerServer({ root: desk });
  const command = [process.execPath, join(site.root, "program/marker-server.mjs"), server.command[2]];
  const client = lineClient(process.execPath, [cli, "proxy", "--", ...command], agent);
  // The sidecar's user cannot see into this folder, so only the caller's own look can allow the call.
  expect(refusalOf(await client.call("read", { path: join(desk, "notes.txt") }))).toEqual([]);
  expect(refusalOf(await client.call("read", { path: tokenFile }))).toEqual(["gate_protected"]);
  const held = client.call("write", { path: join(desk, "notes.txt") });
  const { id } = await until(() => jsonLines(operate("pending", "--json"))[0]);

  const atTheLedger = { ...agent, env: { HOME: desk, GATELATCH_HOME: state } };
  const expectRefused = (...args) => {
    expect(node(agent, cli, ...args)).toMatchObject({ status: 1, stderr: expect.stringContaining("role operator") });
    expect(node(atTheLedger, cli, ...args).status).toBe(1);
  };
  expectRefused("approve", id);
  expectRefused("credential", "issue", "--role", "operator", "--out", "mine");
  expectRefused("prune", "--before", "1ms");
  const before = readFileSync(policy, "utf8");
  for (const path of [policy, join(state, "ledger.db"), join(lobby, "gate.sock")]) {
    const attempt = `for (const act of [() => fs.appendFileSync(process.argv[1], "#"), () => fs.unlinkSync(process.argv[1])])
      try { act(); console.log("done"); } catch { console.log("refused"); }`;
    expect(node(agent, "-e", attempt, path).stdout).toBe("refused\nrefused\n");
  }
  expect(readFileSync(policy, "utf8")).toBe(before);
  expect(server.effects().map(({ tool }) => tool)).toEqual(["read"]);

  operate("approve", id);
  expect(refusalOf(await held)).toEqual([]);
  operate("pause", "agent");
  expectRefused("resume", "agent");
  expect(refusalOf(await client.call("read"))).toEqual(["paused"]);
  expect(server.effects().map(({ tool }) => tool)).toEqual(["read", "write"]);
  expect(JSON.parse(operate("verify", "--json"))).toMatchObject({ ok: true, pruned: 0 });
});
