import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { Gatekeeper } from "../../../src/gate/gatekeeper.ts";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { CLI, jsonLines, until } from "../../support/site.ts";
import { AGENT_POLICY, createHookSite, put } from "./support.ts";

describe("a host's run", () => {
  test("stops every conversation when killed, and after a restart those that it was aimed at stay dead", async () => {
    const site = createHookSite();
    expect(await site.sh("ls", { id: "before" })).toBe("pass");
    await site.ok("kill", "claude");
    const all = () => Promise.all(["before", "during"].map((id) => site.sh("ls", { id })));
    expect(await all()).toEqual(["killed", "killed"]);
    expect(await site.sh("ls", { host: "gemini" })).toBe("pass");
    await site.ok("restart", "claude");
    expect(await all()).toEqual(["killed", "pass"]);
    await site.ok("restart", (await site.rows("status")).find(({ run }) => run.startsWith("claude/before")).run);
    expect(await all()).toEqual(["pass", "pass"]);
    await site.ok("verify");
  });

  test("outlives a conversation's deadline, and takes no project's policy", async () => {
    const site = createHookSite({ run: { deadline: "1ms" }, tools: { shell: "deny" } });
    await until(async () => (await site.sh("ls")).includes("deadline_exceeded"));
    const flags = ["--policy", site.setPolicy(AGENT_POLICY, join(site.root, "other.yaml"))];
    expect(await site.sh("ls", { id: "second", flags })).toBe("pass");
    expect((await site.rows("status", "claude"))[0]).toMatchObject({ run: "claude", state: "live" });
    expect((await site.run(["proxy", "--run", "claude", "--", "true"])).stderr).toContain("stands for a whole host");
  });

  test("holds a supervised agent too", async () => {
    const site = createHookSite();
    await site.run(["proxy", "--run", "night", "--", process.execPath, "-e", "0"]);
    const env = { GATELATCH_RUN: "night" };
    await site.ok("pause", "night");
    expect(await site.sh("ls", { env })).toBe("paused");
    await site.ok("resume", "night");
    await site.ok("kill", "claude");
    expect(await site.sh("ls", { env })).toBe("killed");
  });

  test("is listed with its latest conversations, and any in which something waits", async () => {
    const site = createHookSite();
    let now = Date.now();
    const keeper = await Gatekeeper.open({ home: site.state, clock: () => ++now });
    for (let index = 0; index < 9; index++) {
      const hosting = { host: "claude", conversation: true };
      const gate = await LocalGate.join(keeper, { run: `c${index}`, hosting, policy: { path: site.policy } });
      if (index === 1) await gate.admit({ tool: "other", args: {} });
    }
    await keeper.close();
    expect((await site.rows("status")).map(({ run }) => run)).toEqual(["claude", "c1", "c4", "c5", "c6", "c7", "c8"]);
    expect(await site.ok("status")).toContain("3 older conversations");
    expect(await site.rows("status", "claude")).toHaveLength(10);
  });
});

describe("$PROJECT", () => {
  const write = (site, path, options = {}) => site.said("Write", { file_path: path, content: "" }, options);

  test("stays where the conversation started, even if that was a link", async () => {
    const site = createHookSite();
    const [one, two, link] = ["one", "two", "link"].map((name) => join(site.root, `${name} [*]`));
    for (const folder of [one, two]) mkdirSync(folder);
    symlinkSync(one, link);
    expect(await write(site, join(one, "a"), { cwd: link })).toBe("pass");
    expect(await write(site, join(two, "a"), { cwd: two })).toBe("path_outside_workspace");
    expect(await write(site, join(two, "a"), { cwd: two, id: "second" })).toBe("pass");
    expect((await site.rows("status")).map(({ projects }) => projects)).toEqual([undefined, [one], [two]]);
  });

  test("is not the folder that the agent names in its first call", async () => {
    const site = createHookSite();
    const elsewhere = dirname(
      put(join(site.root, "elsewhere/gatelatch.yaml"), { version: 1, tools: { "*": "allow" } }),
    );
    expect(await site.sh("touch a", { host: "codex", cwd: elsewhere })).toBe("path_outside_workspace");
    const moved = { cwd: elsewhere, runIn: elsewhere, env: { CLAUDE_PROJECT_DIR: site.workspace } };
    expect(await site.sh("touch a", { ...moved, flags: ["--policy", "gatelatch.yaml"] })).toBe(
      "path_outside_workspace",
    );
  });

  test("is every root of a Cursor workspace", async () => {
    const site = createHookSite();
    const second = dirname(put(join(site.root, "second/a"), ""));
    const options = { host: "cursor", cwd: "", more: { workspace_roots: [site.workspace, second] } };
    expect(await write(site, join(second, "a"), options)).toBe("pass");
  });

  test("opens nothing at the top of the disk, in the home folder or above it, and still denies", async () => {
    const site = createHookSite({ paths: { read: ["~"], write: ["$PROJECT"], deny: ["$PROJECT/private"] } });
    for (const cwd of ["/", site.root, site.home]) {
      const { stderr } = await site.hook("Write", { file_path: join(site.home, "a"), content: "" }, { cwd, id: cwd });
      expect(stderr).toContain("is too wide to be `$PROJECT`");
    }
    const options = { cwd: site.home, id: site.home };
    expect(await site.said("Read", { file_path: join(site.home, "private/a") }, options)).toBe("path_denied");
  });

  test("is the working folder or --project for `check`", async () => {
    const site = createHookSite({ paths: { write: ["$PROJECT/out/*.txt"] } });
    const other = dirname(put(join(site.root, "other/a"), ""));
    const calls = [site.workspace, other].map((folder) => ({
      name: "write",
      arguments: { path: `${folder}/out/a.txt` },
    }));
    const verdicts = async (...flags) => {
      const { stdout } = await site.run(["check", ...flags, "--json", "-"], { input: JSON.stringify(calls) });
      return jsonLines(stdout).map(({ verdict }) => verdict);
    };
    expect(await verdicts()).toEqual(["allow", "deny"]);
    expect(await verdicts("--project", other)).toEqual(["deny", "allow"]);
  });
});

test("what keeps the gate in place can be read and not changed", async () => {
  const site = createHookSite({ paths: { write: ["/"] }, shell: { default: "allow" } });
  const { workspace, home, root } = site;
  put(join(workspace, ".claude/settings.json"), {});
  put(join(workspace, "staged/hooks.json"), {});
  put(join(workspace, "clone/.claude/settings.local.json"), {});
  put(join(workspace, ".vscode/launch.json"), {});
  symlinkSync(dirname(put(join(root, "dotfiles/settings.json"), {})), join(home, ".gemini"));
  const codexHome = join(root, "codex");
  const paths = [
    ...[
      ".claude/settings.local.json",
      ".mcp.json",
      ".github/hooks/new.json",
      "sub/.cursor/hooks.json",
      "gatelatch.yaml",
    ],
    ...["~/.claude.json", "~/.codex/config.toml", "~/.copilot/hooks/a.json", "/etc/claude-code/managed-settings.json"],
    ...[
      `${root}/dotfiles/settings.json`,
      `${codexHome}/hooks.json`,
      CLI,
      process.execPath,
      `${site.state}/proxies/1.json`,
    ],
  ];
  const shell = (command) => ({ name: "shell", arguments: { command }, cwd: workspace });
  const refused = [
    ...paths.map((path) => ({ name: "write", arguments: { path }, cwd: workspace })),
    ...paths.map((path) => shell(`echo > ${path}`)),
    ...["rm -r .claude", "mv .claude old", "mv staged .cursor", "sed -i s/a/b/ .claude/*.json"].map(shell),
  ];
  const free = [
    ...["cat gatelatch.yaml .claude/settings.json ~/.claude.json", "touch .claude/notes.md settings.json"],
    ...["rm -r .vscode", "rm -r clone", "mkdir .github", "git checkout .", "git stash"],
  ].map(shell);
  const env = { ...site.env, CODEX_HOME: codexHome };
  const { stdout } = await site.run(["check", "--json", "-"], { input: JSON.stringify([...refused, ...free]), env });
  const decisions = jsonLines(stdout);
  const isGuarded = (_call, index) => decisions[index].violations.some(({ code }) => code === "gate_protected");
  expect([...refused, ...free].filter(isGuarded)).toEqual(refused);
});
