import { existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { runProgram } from "../doors/library/support.ts";
import { evidence, OPENING, sdkHandler, serve } from "../doors/mcp-http/support.ts";
import { startReceiver } from "../gate/notify/support.ts";
import { startProxy } from "../support/mcp.ts";
import { sdkClient } from "../support/sdk-clients.ts";
import { CLI, until } from "../support/site.ts";
import { agentOn, example, notRun, runBy } from "./example.ts";
import { blockOf } from "./pages.ts";
import { createShell, MARKER, steady } from "./shell.ts";

/** A reader with Cursor, one local server and one that signs in by itself. */
function withCursor() {
  const mcpServers = {
    files: { command: "node", args: [MARKER, "marker"] },
    linear: { url: "https://mcp.example.com/mcp" },
  };
  const shell = createShell({}, { "~/.cursor/mcp.json": { mcpServers } });
  // With no terminal, set-up would not ask. With this PATH, it finds no other host.
  shell.program(
    "gatelatch",
    `[ "$1" = setup ] && set -- "$@" --yes\nPATH=/nonexistent exec "${process.execPath}" "${CLI}" "$@"`,
  );
  return Object.assign(shell, { config: () => readFileSync(join(shell.env.HOME, ".cursor/mcp.json"), "utf8") });
}

const claudeCall = (shell, file_path) =>
  JSON.stringify({
    session_id: "bcd2770f-1",
    cwd: shell.workspace,
    tool_name: "Write",
    tool_input: { file_path, content: "" },
  });

/** The same JSON, with each of the manual's `…` standing for whatever is there. */
const like = (text) =>
  JSON.parse(text, (_key, value) => {
    if (value === "…") return expect.anything();
    return typeof value === "string" && value.endsWith("…") ? expect.stringContaining(value.slice(0, -1)) : value;
  });

export const DOOR_EXAMPLES = [
  example("README.md", "gatelatch setup", async (text) => {
    const shell = withCursor();
    // `npm run newcomer` runs the install, which fetches packages.
    const [, page] = await shell.type(text.replace(/^npm install .*/, ""));
    expect(shell.config()).toContain('"proxy"');
    expect((await fetch(/http:\/\/127\.0\.0\.1:\d+/.exec(page.output)[0])).status).toBe(200);
  }),
  notRun(
    "README.md",
    "npm ci",
    "It fetches packages, and runs these tests. CI does so, and test/cli/demo.test.ts runs the demo.",
  ),
  example("docs/setup.md", "--undo", async (text) => {
    const shell = withCursor();
    const before = shell.config();
    await shell.type(text);
    expect(shell.config()).toBe(before);
  }),
  example("docs/setup.md", "$ gatelatch doctor", async (text) => {
    const shell = withCursor();
    await shell.type("gatelatch setup");
    await shell.type(text);
  }),
  notRun("docs/setup.md", "npm run hosts", "It fetches four coding agents, and needs network namespaces."),
  example("docs/hooks.md", "gatelatch hook HOST", async (text) => {
    const shell = createShell(blockOf("docs/hooks.md", "version: 1"));
    Object.assign(shell.swaps, { HOST: "claude", FILE: shell.policy });
    await shell.type(text, { input: claudeCall(shell, "notes.md") });
    expect(await shell.rows("log", "--verdict", "allow")).toHaveLength(1);
  }),
  example("docs/hooks.md", '"PreToolUse"', async (text) => {
    const shell = createShell(blockOf("docs/hooks.md", "version: 1"));
    Object.assign(shell.swaps, { "/usr/bin/node": "node", "/opt/gatelatch/dist/cli.js": CLI, "/home/me/": "./" });
    const [{ command }] = JSON.parse(text).hooks.PreToolUse[0].hooks;
    const [{ output }] = await shell.type(command, { input: claudeCall(shell, ".env"), code: 2 });
    expect(output).toContain("path_denied");
  }),
  example("docs/hooks.md", "claude  live", async (text) => {
    const shell = createShell(blockOf("docs/hooks.md", "version: 1"));
    await shell.run(["hook", "claude", "--policy", shell.policy], { input: claudeCall(shell, "notes.md") });
    await startProxy(shell, { flags: ["--host", "claude", "--server", "github"] }).sync();
    expect(steady(await shell.ok("status"))).toBe(steady(shell.swap(text)));
  }),
  example("docs/proxy.md", '"mcpServers"', async (text) => {
    const shell = createShell({ extends: "filesystem" }, { "notes.md": "hello" });
    Object.assign(shell.swaps, { "/path/to/gatelatch/dist/cli.js": CLI, "/path/to/project": shell.workspace });
    const client = await sdkClient("1.x", { ...JSON.parse(shell.swap(text)).mcpServers.files, env: shell.env });
    const read = await client.callTool({ name: "read_text_file", arguments: { path: shell.path("notes.md") } });
    await client.callTool({ name: "write_file", arguments: { path: shell.path(".env"), content: "" } });
    expect([read.content[0].text, existsSync(shell.path(".env"))]).toEqual(["hello", false]);
  }),
  example("docs/proxy.md", '"gatelatch/decision"', async (text) => {
    expect((await startProxy(createShell()).call("drop_table")).result).toEqual(like(text));
  }),
  example("docs/remote.md", "--header", async (text) => {
    const shell = createShell();
    const server = await serve(sdkHandler("2.x", evidence(shell).folder));
    shell.swaps["https://mcp.example.com/mcp"] = server.url;
    shell.env.EXAMPLE_TOKEN = "mine";
    const [client] = await shell.type(text);
    expect(await client.request("initialize", OPENING)).toHaveProperty("result.serverInfo");
    expect(server.seen[0].headers.authorization).toBe("Bearer mine");
  }),
  runBy("docs/remote.md", "gatelatch login", "test/doors/mcp-http/login.test.ts"),
  example("docs/remote.md", "--listen 0", (text) => createShell().type(text)),
  notRun(
    "docs/remote.md",
    "scripts/conformance.ts",
    "It needs the conformance runner and its server, which are not installed.",
  ),
  example("docs/console.md", "gatelatch console", async (text) => {
    const [{ output }] = await createShell().type(text);
    expect((await fetch(/http:\/\/127\.0\.0\.1:\d+/.exec(output)[0])).status).toBe(200);
  }),
  example("docs/console.md", "public/workbench", async (text) => {
    const shell = createShell({}, { "node_modules/gatelatch/package.json": {}, "public/index.html": "" });
    symlinkSync(dirname(CLI), shell.path("node_modules/gatelatch/dist"));
    await shell.type(text);
    expect(readFileSync(shell.path("public/workbench/index.html"), "utf8")).toContain("app.js");
  }),
  runBy("docs/library.md", "import ", "test/doors/library/docs.test.ts"),
  example("docs/context.md", "gate.guard", async (text) => {
    const program = `import { openGate } from "gatelatch";
      const gate = await openGate({ policy: { version: 1, tools: { click: "allow" } }, run: "browser" });
      const labels = ["Pay", "Pay", "Pay"];
      const page = { click: console.log, url: () => "shop", textContent: () => labels.shift() ?? "Cancel" };
      ${text}
      await click({ selector: "#first" });
      await click({ selector: "#second" }, { wait: 0 }).catch(({ decision }) => console.log(decision.violations[0].code));`;
    expect(await runProgram(createShell(), program)).toEqual({
      code: 0,
      stdout: "#first\ncontext_changed\n",
      stderr: "",
    });
  }),
  example("docs/notifications.md", "request.opened", async (text) => {
    const { url, posts } = await startReceiver();
    const shell = createShell(
      `${blockOf("docs/arguments.md", "version: 1")}notify: { webhook: { url: { file: url } } }`,
      { url },
    );
    const { gate } = await agentOn(shell, "billing");
    await gate.admit({ tool: "pay", args: { amount: 7500, currency: "GBP" } }, { wait: 0 });
    expect(JSON.parse(steady((await until(() => posts[0])).text))).toEqual(like(steady(text)));
  }),
  example("docs/notifications.md", "whsec_", async (text) => {
    const shell = createShell({}, { "~/.config/gatelatch/gatelatch.yaml": "" });
    await shell.type(text);
    const path = join(shell.env.HOME, ".config/gatelatch/webhook-secret");
    expect([readFileSync(path, "utf8"), statSync(path).mode & 0o777]).toEqual([
      expect.stringMatching(/^whsec_\S{44}\n$/),
      0o600,
    ]);
  }),
];
