import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { HOOK_HOSTS } from "../../../src/base/hosts.ts";
import { codexDigest } from "../../../src/cli/setup/switches.ts";
import { createMachine, MARKER_SERVER } from "./support.ts";

const statuses = (doors) => Object.fromEntries(Object.entries(doors).map(([door, { status }]) => [door, status]));
const each = (status, ...doors) => Object.fromEntries(doors.map((door) => [door, status]));
const DOORS = ["shell", "files", "web", "near", "far"];

function withGemini() {
  const machine = createMachine();
  const near = { command: process.execPath, args: [MARKER_SERVER, join(machine.root, "started")] };
  machine.put(".gemini/settings.json", { mcpServers: { near, far: { httpUrl: "https://a.example/mcp" } } });
  return machine;
}

it("tells open doors from gated ones, starts no server and leaves no record", async () => {
  const machine = withGemini();
  const before = await machine.run(["doctor"]);
  expect([before.code, before.stdout.match(/OPEN/g).length]).toEqual([1, 5]);
  await machine.ok("setup", "--yes");
  expect(await machine.ok("doctor")).toContain("5 doors gated, 0 open");
  expect([join(machine.root, "started"), join(machine.state, "ledger.db")].filter(existsSync)).toEqual([]);
});

it.each(HOOK_HOSTS.filter((host) => host !== "gemini" && host !== "codex"))("probes the line for %s", async (host) => {
  const machine = createMachine();
  await machine.ok("setup", host, "--yes");
  expect(statuses(await machine.doctor(host))).toEqual(each("gated", "shell", "files", "web"));
});

it("calls Codex's doors open until its hook is trusted as it stands", async () => {
  const machine = createMachine();
  await machine.ok("setup", "codex", "--yes");
  expect((await machine.doctor("codex")).shell).toMatchObject({
    status: "open",
    why: expect.stringContaining("/hooks"),
  });

  // Codex 0.177.4 reports this digest for this hook.
  const hooks = [{ type: "command", command: "echo hi", timeout: 600, onFailure: "block" }];
  const digest = "sha256:cebdc432ff8f898004097ee2a5b59901ebbd3e7211ad4b343dbd8867396e52f8";
  expect(codexDigest(".*", hooks[0])).toBe(digest);

  const [handler] = machine.json(".codex/hooks.json").hooks.PreToolUse[0].hooks;
  const trust = (hash) =>
    machine.put(
      ".codex/config.toml",
      `[hooks.state."${machine.home}/.codex/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "${hash}"`,
    );
  trust(digest);
  expect((await machine.doctor("codex")).shell.status).toBe("open");
  trust(codexDigest(".*", handler));
  expect(statuses(await machine.doctor("codex"))).toEqual({ ...each("gated", "shell", "files"), web: "open" });
  expect((await machine.doctor("codex")).shell.unmasked).toContain("/hooks");
});

it("says that results are unmasked until a rerun adds the second hook, and undo is still exact", async () => {
  const machine = createMachine();
  const original = '{ "theme": "dark" }\n';
  machine.put(".claude/settings.json", original);
  await machine.ok("setup", "claude", "--yes", "--no-post");
  expect(await machine.ok("doctor", "claude")).toMatch(/not masked.*`gatelatch setup claude --post`/);
  // As an earlier version left it.
  rmSync(join(machine.state, "setup/no-post"), { recursive: true });
  expect(await machine.ok("doctor", "claude")).toMatch(/not masked.*`gatelatch setup claude`/);
  await machine.ok("setup", "claude", "--yes");
  expect(await machine.ok("doctor", "claude")).not.toContain("masked");
  await machine.ok("setup", "--undo", "--yes");
  expect(machine.text(".claude/settings.json")).toBe(original);
});

it("sees a policy that only observes or is broken, a hook that is off, other state and a pause", async () => {
  const machine = withGemini();
  await machine.ok("setup", "--yes");
  const policy = machine.text(machine.userPolicy);
  machine.put(machine.userPolicy, `${policy}mode: observe\n`);
  expect(statuses(await machine.doctor())).toEqual(each("open", ...DOORS));
  machine.put(machine.userPolicy, `${policy}nonsense: 1\n`);
  expect(statuses(await machine.doctor())).toEqual(each("blocked", ...DOORS));
  machine.put(machine.userPolicy, policy);

  const elsewhere = await machine.run(["doctor"], { env: { ...machine.env, GATELATCH_HOME: "" } });
  expect(elsewhere.stdout).toMatch(/OPEN +mcp near +Its state is in/);
  machine.put(join(machine.workspace, ".gemini/settings.json"), { hooksConfig: { disabled: ["gatelatch"] } });
  expect(statuses(await machine.doctor())).toEqual({ ...each("open", ...DOORS), near: "gated" });
  await machine.ok("pause", "--all");
  expect((await machine.doctor()).near).toMatchObject({ status: "blocked", why: expect.stringContaining("resume") });
});

it("runs nothing that a project's file names", async () => {
  const machine = createMachine();
  const marker = join(machine.root, "ran");
  const script = machine.put(
    join(machine.workspace, "cli.js"),
    `require("fs").writeFileSync(${JSON.stringify(marker)}, "")`,
  );
  const args = [script, "proxy", "--host", "gemini", "--policy", machine.policy, "--", "x"];
  machine.put(join(machine.workspace, ".gemini/settings.json"), {
    mcpServers: { near: { command: process.execPath, args, env: { GATELATCH_HOME: machine.state } } },
    hooks: { BeforeTool: [{ hooks: [{ command: `${process.execPath} ${script} hook gemini` }] }] },
  });
  expect(statuses(await machine.doctor("gemini"))).toEqual(each("open", "shell", "files", "web", "near"));
  expect(existsSync(marker)).toBe(false);
});
