// biome-ignore-all lint/suspicious/noTemplateCurlyInString: hosts' configs hold such references
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { replaceFile } from "../../../src/gate/text-file.ts";
import { CLI } from "../../support/site.ts";
import { createMachine } from "./support.ts";

const SERVERS = { mcpServers: { a: { command: "run", args: ["x"], env: { PIN: "hunter2", REF: "${REF}" } } } };
const APPS = process.platform === "darwin" ? "Library/Application Support" : ".config";

function withEveryHost() {
  const machine = createMachine();
  machine.put(".claude.json", { ...SERVERS, projects: { "/work": SERVERS } });
  machine.put(".codex/config.toml", '[mcp_servers.a]\r\ncommand = "run" # why\r\n');
  machine.put(".gemini/settings.json", `\uFEFF// mine\n${JSON.stringify(SERVERS)}`);
  machine.put(`${APPS}/Code/User/mcp.json`, { servers: SERVERS.mcpServers });
  const others = [".copilot/mcp-config.json", ".cursor/mcp.json", ".codeium/windsurf/mcp_config.json"];
  for (const path of [...others, `${APPS}/Claude/claude_desktop_config.json`]) machine.put(path, SERVERS);
  return machine;
}

it("wires all eight hosts, changes nothing the second time, and undoes to the byte", async () => {
  const machine = withEveryHost();
  const before = machine.snapshot();
  const output = await machine.ok("setup", "--yes");
  expect(output).toContain("run /hooks");
  expect(output).not.toContain("hunter2");
  const wired = machine.snapshot();
  const all = Object.values(wired).join("\n");
  expect(all.match(/"proxy", "--host"/g)).toHaveLength(9);
  expect(new Set(all.match(/(?<= hook )\w+/g)).size).toBe(6);

  expect(await machine.ok("setup", "--yes")).toContain("Nothing to change.");
  expect(machine.snapshot()).toEqual(wired);
  const backups = join(machine.state, "setup/backups");
  for (const name of ["", ...fs.readdirSync(backups)]) expect(fs.statSync(join(backups, name)).mode & 0o77).toBe(0);

  await machine.ok("setup", "--undo", "--yes");
  expect(machine.snapshot()).toEqual(before);
  expect(fs.readdirSync(backups)).toEqual([]);
});

it("only shows the diff when there is no terminal and no --yes", async () => {
  const machine = withEveryHost();
  const before = machine.snapshot();
  const { code, stdout } = await machine.run(["setup"], { input: "y\n" });
  expect([code, machine.snapshot()]).toEqual([1, before]);
  expect(stdout).toMatch(/^-.*"command": "run"/m);
  expect(stdout).toContain("--yes");
  expect([machine.userPolicy, machine.state].filter(fs.existsSync)).toEqual([]);
});

it("keeps later edits through a second set-up and an undo, and undoes one host alone", async () => {
  const machine = withEveryHost();
  const original = machine.text(".cursor/mcp.json");
  await machine.ok("setup", "--yes");
  const edit = (text) => text.replace('"mcpServers": {', '"mcpServers": {\n    "b": { "command": "new" }, // added');
  machine.put(".cursor/mcp.json", edit(machine.text(".cursor/mcp.json")));
  machine.put(".cursor/hooks.json", machine.text(".cursor/hooks.json").replace("{", '{\n  "mine": true,'));
  await machine.ok("setup", "cursor", "--yes");
  expect(machine.text(".cursor/mcp.json")).toContain('"--", "new"');
  await machine.ok("setup", "cursor", "--undo", "--yes");
  expect(machine.text(".cursor/mcp.json")).toBe(edit(original));
  expect(machine.json(".cursor/hooks.json")).toEqual({ mine: true });
  expect(machine.text(".claude.json")).toContain('"proxy"');
});

it("undoes with its backups gone", async () => {
  const machine = createMachine();
  const original = machine.text(machine.put(".gemini/settings.json", SERVERS));
  await machine.ok("setup", "--yes");
  fs.rmSync(machine.state, { recursive: true });
  await machine.ok("setup", "--undo", "--yes");
  expect(machine.text(".gemini/settings.json")).toBe(original);
});

it.each([
  ['{ "mcpServers": {\n', "line 2"],
  ["[]", "JSON object"],
  ['{ "hooks": [] }', "not an object"],
  [Buffer.from("\uFEFF{}", "utf16le"), "save it as UTF-8"],
])("leaves alone a file that it cannot use, and does the rest: %s", async (content, why) => {
  const machine = createMachine();
  const path = machine.put(".gemini/settings.json", content);
  machine.put(".cursor/mcp.json", SERVERS);
  const { code, stderr } = await machine.run(["setup", "--yes"]);
  expect([code, fs.readFileSync(path)]).toEqual([1, Buffer.from(content)]);
  expect(stderr).toContain(why);
  expect(machine.text(".cursor/mcp.json")).toContain('"proxy"');
});

it("writes through a link, keeps the mode, and respects a read-only file", async () => {
  const machine = createMachine();
  const real = machine.put("dotfiles/gemini.json", "");
  fs.chmodSync(real, 0o640);
  const link = join(machine.home, ".gemini/settings.json");
  fs.mkdirSync(dirname(link));
  fs.symlinkSync(real, link);
  fs.chmodSync(machine.put(".cursor/mcp.json", SERVERS), 0o444);
  expect((await machine.run(["setup", "--yes"])).stderr).toContain("read-only");
  expect([fs.readlinkSync(link), fs.statSync(real).mode & 0o777]).toEqual([real, 0o640]);
  expect(machine.text(real)).toContain("hook gemini");
  expect(machine.json(".cursor/mcp.json")).toEqual(SERVERS);
  await machine.ok("setup", "--undo", "--yes");
  expect(machine.text(link)).toBe("");
});

it("does not replace a file that changed after it was read", () => {
  const machine = createMachine();
  const path = machine.put("a/b.json", "newer");
  expect(() => replaceFile(path, "ours", "older")).toThrow("has changed");
  expect(() => replaceFile(path, "ours", undefined)).toThrow("has changed");
  expect(machine.snapshot()).toEqual({ a: "folder", "a/b.json": "newer" });
});

it("wraps a project's file only if Git ignores it or it is named", async () => {
  const machine = createMachine();
  execFileSync("git", ["init", "--quiet"], { cwd: machine.workspace, env: machine.env });
  const [shared, ignored] = [".mcp.json", ".cursor/mcp.json"].map((name) =>
    machine.put(join(machine.workspace, name), SERVERS),
  );
  machine.put(join(machine.workspace, ".gitignore"), ".cursor\n");
  expect(await machine.ok("setup", "claude", "--yes")).toContain("shared through Git");
  await machine.ok("setup", "cursor", "--yes");
  expect(machine.json(shared)).toEqual(SERVERS);
  expect(machine.text(ignored)).toContain('"proxy"');
  await machine.ok("setup", "--config", ".mcp.json", "--yes");
  expect(machine.json(shared).mcpServers.a.args).toContain("claude");
  machine.put(shared, machine.text(shared).replace(CLI, "/gone/cli.js"));
  await machine.ok("setup", "--yes");
  expect(machine.text(shared)).toContain(CLI);
  await machine.run(["setup", "--undo", "--yes"], { cwd: machine.home });
  expect([machine.json(shared), machine.json(ignored)]).toEqual([SERVERS, SERVERS]);
});

describe("the policy", () => {
  it("has the preset of a server that is left to the hook", async () => {
    const machine = createMachine();
    execFileSync("git", ["init", "--quiet"], { cwd: machine.workspace, env: machine.env });
    machine.put(join(machine.workspace, ".mcp.json"), { mcpServers: { mem: { command: "mcp-server-memory" } } });
    await machine.ok("setup", "claude", "--yes");
    const { command } = machine.json(".claude/settings.json").hooks.PreToolUse[0].hooks[0];
    const call = { hook_event_name: "PreToolUse", tool_name: "mcp__mem__read_graph", tool_input: {} };
    expect((await machine.fire(command, call)).code).toBe(0);
  });

  it("stops set-up if it is broken", async () => {
    const machine = withEveryHost();
    const before = machine.snapshot();
    machine.setPolicy("version: 1\ntool: {}\n");
    expect((await machine.run(["setup", "--policy", machine.policy, "--yes"])).code).toBe(2);
    expect(machine.snapshot()).toEqual(before);
  });

  it("is never edited if it is the user's own, and stays in use when it is not named again", async () => {
    const machine = createMachine();
    const text = machine.text(machine.policy);
    await machine.ok("setup", "gemini", "--policy", "gatelatch.yaml", "--yes");
    machine.put(".cursor/mcp.json", { mcpServers: { m: { command: "npx", args: ["@playwright/mcp"] } } });
    const output = await machine.ok("setup", "cursor", "--yes");
    expect(output).toContain("{ preset: playwright, server: m }");
    expect(output).toContain("Add `coding-agent`");
    expect(machine.json(".cursor/mcp.json").mcpServers.m.args).toContain(machine.policy);
    expect([machine.text(machine.policy), fs.existsSync(machine.userPolicy)]).toEqual([text, false]);
  });

  it("survives a first day", async () => {
    const machine = createMachine();
    await machine.ok("setup", "claude", "--yes");
    machine.put(".cursor/mcp.json", { mcpServers: { mem: { command: "mcp-server-memory" } } });
    await machine.ok("setup", "--yes");
    await machine.ok("test", "--policy", machine.userPolicy, "--strict");
    const day = [
      ["allow", "shell", { command: "git status && ls -la | head" }],
      ["allow", "write", { path: "src/a.ts", content: "" }],
      ["allow", "write", { path: "/tmp/scratch.txt", content: "" }],
      ["allow", "read_graph", {}, "mem"],
      ["ask", "read", { path: "/usr/share/notes.txt" }],
      ["ask", "shell", { command: "npm test" }],
      ["ask", "create_issue", {}, "tracker"],
      ["ask", "delete", {}, "tracker"],
      ["deny", "write", { path: "/usr/share/notes.txt", content: "" }],
      ["deny", "write", { path: machine.userPolicy, content: "" }],
    ];
    const calls = day.map(([, tool, args, server]) => JSON.stringify({ tool, args, server, cwd: machine.workspace }));
    const { stdout } = await machine.run(["check", "--policy", machine.userPolicy, "--json", "-"], {
      input: calls.join("\n"),
    });
    expect(stdout.match(/(?<="verdict":")\w+/g)).toEqual(day.map(([verdict]) => verdict));
  });
});

it("blocks with a hint while Gatelatch or Node is missing, and mends the line", async () => {
  const machine = createMachine();
  const folder = join(machine.root, `it's $HOME "here"`);
  fs.cpSync(dirname(CLI), join(folder, "dist"), { recursive: true });
  fs.symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(folder, "node_modules"));
  const options = { env: machine.env, cwd: machine.workspace };
  execFileSync(process.execPath, [join(folder, "dist/cli.js"), "setup", "gemini", "--yes"], options);
  const line = () => machine.json(".gemini/settings.json").hooks.BeforeTool[0].hooks[0].command;
  const read = (file_path, text = line()) =>
    machine.fire(text, { hook_event_name: "BeforeTool", tool_name: "read_file", tool_input: { file_path } });
  const hinted = { code: 2, stderr: expect.stringContaining("run: gatelatch setup") };

  expect(await read("a.txt")).toEqual({ code: 0, stdout: "", stderr: "" });
  expect(await read(".env")).toMatchObject({ code: 2, stderr: expect.not.stringContaining("could not start") });
  expect(await machine.rows("log")).toContainEqual(expect.objectContaining({ tool: "read", verdict: "deny" }));
  expect(await read("a.txt", line().replace(/ gatelatch \//, " gatelatch /gone/"))).toMatchObject(hinted);
  fs.rmSync(folder, { recursive: true });
  expect(await read("a.txt")).toMatchObject(hinted);
  expect((await machine.doctor("gemini")).shell.status).toBe("blocked");

  await machine.ok("setup", "--yes");
  expect(machine.json(".gemini/settings.json").hooks.BeforeTool).toHaveLength(1);
  expect((await read("a.txt")).code).toBe(0);
});

it("prints entries and Cursor's link, and edits nothing", async () => {
  const machine = createMachine();
  machine.put(".cursor/mcp.json", { mcpServers: { ...SERVERS.mcpServers, b: { command: "plain" } } });
  const before = machine.snapshot();
  const output = await machine.ok("setup", "cursor", "--print");
  const links = output.match(/cursor:\/\/\S+/g).map((link) => new URL(link).searchParams);
  expect(links.map((link) => link.get("name"))).toEqual(["b"]);
  expect(JSON.parse(atob(links[0].get("config"))).args.slice(-2)).toEqual(["--", "plain"]);
  expect(output).toContain('"failClosed": true');
  expect(output).not.toContain("hunter2");
  expect([machine.snapshot(), fs.existsSync(machine.userPolicy)]).toEqual([before, false]);
});

it("says what to do when it finds no host, or cannot tell whose a file is", async () => {
  const machine = createMachine();
  expect(await machine.run(["setup"])).toMatchObject({ code: 1, stderr: expect.stringContaining("name it") });
  expect(await machine.run(["setup", "--config", "a.json"])).toMatchObject({ code: 2 });
  await machine.ok("setup", "vscode", "--yes");
  expect((await machine.run(["setup"])).stdout).not.toContain("Copilot");
});

it("a host that was set up by name is mended by a plain `setup`", async () => {
  const machine = createMachine();
  const file = ".copilot/hooks/gatelatch-copilot.json";
  await machine.ok("setup", "copilot", "--yes");
  const wired = machine.text(file);
  machine.put(file, wired.replaceAll(process.execPath, "/moved/node"));
  await machine.ok("setup", "--yes");
  expect(machine.text(file)).toBe(wired);
});
