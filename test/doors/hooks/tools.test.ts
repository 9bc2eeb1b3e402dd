import { describe, expect, test, vi } from "vitest";
import { pathsInPatch } from "../../../src/base/patch.ts";
import { callOf } from "../../../src/doors/hooks/judge.ts";
import { detectHost } from "../../../src/doors/hooks/payload.ts";
import { createSite } from "../../support/site.ts";
import { ENVELOPES, put } from "./support.ts";

const PATCH =
  "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+*** Add File: no\n*** Delete File: c\n*** End Patch";

async function translate(dialect, tool, input, more = {}, prepare = (_home) => {}) {
  const site = createSite();
  for (const [name, value] of Object.entries(site.env)) vi.stubEnv(name, value);
  for (const name of ["CODEX_HOME", "COPILOT_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"])
    vi.stubEnv(name, "");
  prepare(site.env.HOME);
  const payload = { ...ENVELOPES[dialect](tool, input, "s"), cwd: "/p", ...more };
  const host = detectHost(payload, "claude");
  return (await callOf({ host, payload, projects: [], declared: host, authority: "policy" })).call;
}

describe("a host's tool becomes a common one", () => {
  test.each([
    ["claude", "Bash", { command: "ls", description: "d", timeout: 5 }, "shell", { command: "ls", timeout: 5 }],
    ["claude", "Monitor", { command: "ls", description: "d" }, "shell", { command: "ls" }],
    ["claude", "Monitor", { ws: { url: "wss://a" } }, "Monitor", { ws: { url: "wss://a" } }],
    ["claude", "PowerShell", { command: "dir" }, "powershell", { command: "dir" }],
    ["claude", "Read", { file_path: "/a", limit: 2 }, "read", { path: "/a", limit: 2 }],
    ["claude", "Grep", { pattern: "x", glob: "*.ts" }, "search", { pattern: "x", glob: "*.ts", path: "." }],
    ["claude", "Glob", { pattern: "*", path: "/a" }, "glob", { pattern: "*", path: "/a" }],
    [
      "claude",
      "Edit",
      { file_path: "/a", old_string: "", new_string: "y", replace_all: true },
      "edit",
      { path: "/a", old: "", new: "y", replace_all: true },
    ],
    ["claude", "NotebookEdit", { notebook_path: "/a", new_source: "y" }, "edit", { path: "/a", new: "y" }],
    ["claude", "WebFetch", { url: "https://a", prompt: "p" }, "fetch", { url: "https://a", prompt: "p" }],
    ["claude", "Agent", { description: "d", prompt: "p" }, "agent", { prompt: "p" }],
    ["claude", "TodoWrite", { todos: [] }, "bookkeeping", { name: "TodoWrite", input: { todos: [] } }],
    ["claude", "Workflow", { script: "x" }, "Workflow", { script: "x" }],
    ["claude", "bookkeeping", {}, "claude:bookkeeping", {}],
    ["claude", "constructor", {}, "constructor", {}],
    ["codex", "apply_patch", { command: PATCH }, "patch", { paths: ["a", "b", "c"], patch: PATCH }],
    ["codex", "view_image", { path: "a.png" }, "read", { path: "a.png" }],
    [
      "gemini",
      "write_file",
      { file_path: "a", content: "", wait_for_previous: true },
      "write",
      { path: "a", content: "" },
    ],
    ["gemini", "list_directory", { dir_path: "a" }, "list", { path: "a" }],
    [
      "gemini",
      "grep_search",
      { pattern: "x", dir_path: "a", include_pattern: "*.c" },
      "search",
      { pattern: "x", path: "a", glob: "*.c" },
    ],
    [
      "gemini",
      "web_fetch",
      { prompt: "see http://a and\nhttps://b" },
      "fetch",
      { urls: ["http://a", "https://b"], prompt: "see http://a and\nhttps://b" },
    ],
    ["copilot", "create", '{"path":"/a","file_text":"x"}', "write", { path: "/a", content: "x" }],
    ["copilot", "grep", { pattern: "x", paths: ["a", "b"] }, "search", { pattern: "x", path: ["a", "b"] }],
    ["copilot", "apply_patch", PATCH, "patch", { paths: ["a", "b", "c"], patch: PATCH }],
    ["copilot", "str_replace_editor", { command: "view", path: "/a" }, "read", { path: "/a" }],
    ["pascal", "Write", { path: "/a", file_text: "x" }, "write", { path: "/a", content: "x" }],
    ["pascal", "Edit", { path: "/a", old_str: "x", new_str: "y" }, "edit", { path: "/a", old: "x", new: "y" }],
    ["pascal", "Edit", PATCH, "patch", { paths: ["a", "b", "c"], patch: PATCH }],
    ["cursor", "Delete", { file_path: "/a" }, "delete", { path: "/a" }],
    [
      "vscode",
      "grep_search",
      { query: "x", includePattern: "./a/" },
      "search",
      { pattern: "x", path: ".", glob: ["a", "a/**"] },
    ],
    ["vscode", "grep_search", { query: "x", includePattern: "**,!.env" }, "search", { pattern: "x", path: "." }],
    ["vscode", "grep_search", { query: "x", includePattern: "/a/b" }, "search", { pattern: "x", path: "/a/b" }],
    ["vscode", "grep_search", { query: "x", includePattern: "/a/b*/c" }, "search", { pattern: "x", path: "/a/" }],
    [
      "vscode",
      "grep_search",
      { query: "x", includePattern: "/a/**/*.ts" },
      "search",
      { pattern: "x", path: "/a/", glob: "*.ts" },
    ],
    [
      "vscode",
      "grep_search",
      { query: "x", includeIgnoredFiles: true },
      "search",
      { pattern: "x", path: ".", glob: "**", includeIgnoredFiles: true },
    ],
    ["vscode", "fetch_webpage", { urls: ["https://a"], query: "q" }, "fetch", { urls: ["https://a"], prompt: "q" }],
    [
      "vscode",
      "multi_replace_string_in_file",
      { replacements: ["/a", "/b"].map((filePath) => ({ filePath, oldString: "x", newString: "y" })) },
      "edit",
      { path: ["/a", "/b"], edits: ["/a", "/b"].map((path) => ({ path, old: "x", new: "y" })) },
    ],
  ])("%s %s (%#)", async (dialect, name, input, tool, args) => {
    expect(await translate(dialect, name, input)).toEqual({ tool, args, cwd: "/p" });
  });

  test("VS Code's terminal is marked as one that keeps its folder", async () => {
    expect(
      await translate("vscode", "run_in_terminal", { command: "ls", explanation: "e", isBackground: true }),
    ).toEqual({
      tool: "shell",
      args: { command: "ls", isBackground: true },
      cwd: "/p",
      context: { keepsFolder: true },
    });
  });

  test("a command's own folder becomes the call's", async () => {
    const inSub = { tool: "shell", args: { command: "ls" }, cwd: "/p/sub" };
    expect(await translate("gemini", "run_shell_command", { command: "ls", dir_path: "sub" })).toEqual(inSub);
    expect(await translate("cursor", "Shell", { command: "ls", working_directory: "/p/sub" })).toEqual(inSub);
    const event = { hook_event_name: "beforeShellExecution", command: "ls", cwd: "", workspace_roots: ["/p/sub"] };
    expect(await translate("cursor", undefined, undefined, event)).toEqual(inSub);
  });

  test.each([
    ["claude", "Bash", { cmd: "ls" }, "needs text in `command`"],
    ["claude", "Bash", { command: ["rm", "x"] }, "needs text in `command`"],
    ["claude", "Write", { path: "/a", content: "x" }, "needs text in `file_path`"],
    ["claude", "Read", { file_path: "/a", path: "/b" }, "has both"],
    ["claude", "Grep", { pattern: "x", directory: "/etc" }, "not known to take"],
    ["claude", "Read", undefined, "arguments are missing"],
    ["codex", "apply_patch", { command: "--- a\n+++ b" }, "names no file"],
    ["gemini", "grep_search", { pattern: "x", path: "/etc" }, "needs text in `dir_path`"],
    ["gemini", "run_shell_command", { command: "ls", dir_path: 1 }, "needs text in `dir_path`"],
    ["gemini", "web_fetch", { prompt: "the intranet" }, "whole URL"],
    ["copilot", "create", '{"path":"/a","path":"/b"}', "same key twice"],
    ["vscode", "multi_replace_string_in_file", { changes: [] }, "no list"],
    ["vscode", "multi_replace_string_in_file", { replacements: [{ file: "/a" }] }, "needs text in `filePath`"],
    ["vscode", "fetch_webpage", { url: "https://a" }, "no list"],
  ])("%s %s is refused when a field is missing or has moved (%#)", async (dialect, name, input, message) => {
    await expect(translate(dialect, name, input)).rejects.toThrow(message);
  });

  test("a patch's paths are found however its lines end or are indented", () => {
    expect(pathsInPatch("*** Add File: a b\r\n\u0085 *** Update File: c\u0085\n*** Move to:  d\n")).toEqual([
      "a b",
      "c",
      " d",
      "d",
    ]);
  });
});

describe("an MCP tool becomes SERVER/NAME", () => {
  const gemini = { mcp_context: { server_name: "my_db", tool_name: "drop.table" } };
  const cursor = { hook_event_name: "beforeMCPExecution", mcp_server_name: "db" };
  test.each([
    ["claude", "mcp__db__drop__all", {}, "db", "drop__all"],
    ["claude", "mcp__a_b__c__drop", { mcp_server: { name: "a.b__c" } }, "a.b__c", "drop"],
    ["gemini", "mcp_my_db_drop_table", gemini, "my_db", "drop.table"],
    ["copilot", "db-drop-table", {}, "db", "drop-table"],
    ["copilot", "github-mcp-server-delete_file", {}, "github-mcp-server", "delete_file"],
    ["cursor", "Read", cursor, "db", "Read"],
    ["cursor", "MCP:read", {}, undefined, "mcp:read"],
    ["vscode", "mcp_db_drop_table", {}, "db", "drop_table"],
  ])("%s %s", async (dialect, name, more, server, tool) => {
    expect(await translate(dialect, name, { description: "kept" }, more)).toEqual({
      server,
      tool,
      args: { description: "kept" },
    });
  });

  test("the host's settings say where a server's name ends, and how it is spelt", async () => {
    const copilot = (home) =>
      put(`${home}/.copilot/mcp-config.json`, '\ufeff{ "mcpServers": { "my": {}, "my-db": {}, } } // mine');
    expect(await translate("copilot", "my-db-drop", {}, {}, copilot)).toMatchObject({ server: "my-db", tool: "drop" });
    const codex = (home) => put(`${home}/.codex/config.toml`, '[mcp_servers.my-db]\ncommand = "db"\n');
    expect(await translate("codex", "mcp__my_db__drop", {}, {}, codex)).toMatchObject({
      server: "my-db",
      tool: "drop",
    });
  });
});
