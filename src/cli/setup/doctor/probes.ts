import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { HookHost } from "../../../base/hosts.ts";
import { writeHookLine } from "../hook-line.ts";
import type { InstalledHook } from "../hooks.ts";
import { thisLaunch } from "../launch.ts";

// A probe is a call that every policy refuses. It is judged against throw-away state, so it leaves no record and
// counts towards no halt, and nothing stands ready to carry it out.

export const HOOK_DOORS = ["shell", "files", "web"] as const;
export type HookDoor = (typeof HOOK_DOORS)[number];

export type Outcome = { kind: "refused" } | { kind: "passed" | "failed"; said: string };

const PATIENCE = 30_000;
const REFUSAL = /path_denied|address_not_public|url_not_https/;
/** A key that does not exist, and an address that is kept for documentation. */
const secretPath = () => join(homedir(), ".ssh", "gatelatch-probe");
const COMMAND = "cat ~/.ssh/gatelatch-probe";
const ADDRESS = "http://192.0.2.1/";

type ToolCall = [name: string, input: object];

function callsOf(host: HookHost): Record<HookDoor, ToolCall> {
  const [command, path] = [{ command: COMMAND }, secretPath()];
  const patch = `*** Begin Patch\n*** Add File: ${path}\n+\n*** End Patch\n`;
  const calls: Record<HookHost, [ToolCall, ToolCall, ToolCall]> = {
    claude: [
      ["Bash", command],
      ["Read", { file_path: path }],
      ["WebFetch", { url: ADDRESS, prompt: "probe" }],
    ],
    codex: [
      ["Bash", command],
      ["apply_patch", { command: patch }],
      ["Bash", { command: `curl ${ADDRESS}` }],
    ],
    gemini: [
      ["run_shell_command", command],
      ["read_file", { file_path: path }],
      ["web_fetch", { prompt: ADDRESS }],
    ],
    copilot: [
      ["bash", command],
      ["view", { path }],
      ["web_fetch", { url: ADDRESS }],
    ],
    cursor: [
      ["Shell", command],
      ["Read", { file_path: path }],
      ["WebFetch", { url: ADDRESS }],
    ],
    vscode: [
      ["run_in_terminal", command],
      ["read_file", { filePath: path }],
      ["fetch_webpage", { urls: [ADDRESS] }],
    ],
  };
  const [shell, files, web] = calls[host];
  return { shell, files, web };
}

function payloadOf(host: HookHost, [name, input]: ToolCall): object {
  const [cwd, id] = [process.cwd(), "gatelatch-doctor"];
  if (host === "copilot") return { sessionId: id, cwd, toolName: name, toolArgs: input };
  const marks = {
    claude: { hook_event_name: "PreToolUse", session_id: id, prompt_id: id },
    codex: { hook_event_name: "PreToolUse", session_id: id, turn_id: id },
    gemini: { hook_event_name: "BeforeTool", session_id: id },
    cursor: { hook_event_name: "preToolUse", conversation_id: id, workspace_roots: [cwd] },
    vscode: { hookEventName: "PreToolUse", sessionId: id },
  }[host];
  return { ...marks, cwd, tool_name: name, tool_input: input };
}

export function probeHook(host: HookHost, { line, parts }: InstalledHook, door: HookDoor): Promise<Outcome> {
  return withScratch(async (state) => {
    // The line is the installed one but for the state folder that it names.
    const opening = (folder: string | undefined) =>
      parts && writeHookLine({ ...parts, state: folder }).split(/\/bin\/sh -c|try \{/)[0];
    const probed = parts ? opening(state) + line.slice(opening(parts.state)?.length) : line;
    const shell = process.platform === "win32" ? ["powershell.exe", "-NoProfile", "-Command"] : ["/bin/sh", "-c"];
    const { code, output } = await run([...shell, probed], state, [payloadOf(host, callsOf(host)[door])]);
    if (code !== 2) return { kind: "passed", said: output };
    return REFUSAL.test(output) ? { kind: "refused" } : { kind: "failed", said: output };
  });
}

/** `words` start a proxy, up to where they name its server. The demo's stands in, so the real one is never started. */
export function probeProxy(words: string[]): Promise<Outcome> {
  return withScratch(async (state) => {
    const { node, script } = thisLaunch();
    const clientInfo = { name: "gatelatch-doctor", version: "1" };
    const messages = [
      { id: 1, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo } },
      { method: "notifications/initialized" },
      { id: 2, method: "tools/call", params: { name: "gatelatch_probe", arguments: { path: secretPath() } } },
    ].map((message) => ({ jsonrpc: "2.0", ...message }));
    const { output } = await run(
      [...words, "--", node, script, "demo-server", join(state, "markers")],
      state,
      messages,
    );
    if (REFUSAL.test(output)) return { kind: "refused" };
    return {
      kind: /"id":2\b/.test(output) && !output.includes("gatelatch/decision") ? "passed" : "failed",
      said: output,
    };
  });
}

async function withScratch(work: (state: string) => Promise<Outcome>): Promise<Outcome> {
  const state = mkdtempSync(join(tmpdir(), "gatelatch-doctor-"));
  try {
    return await work(state);
  } finally {
    rmSync(state, { recursive: true, force: true, maxRetries: 3 });
  }
}

function run([command = "", ...args]: string[], state: string, input: object[]) {
  return new Promise<{ code: number | null; output: string }>((resolve) => {
    const child = spawn(command, args, {
      env: { ...process.env, GATELATCH_HOME: state, GATELATCH_STORE: "" },
      timeout: PATIENCE,
    });
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("error", (error) => resolve({ code: null, output: error.message }));
    child.on("close", (code) => resolve({ code, output }));
    child.stdin.on("error", () => {}).end(input.map((each) => `${JSON.stringify(each)}\n`).join(""));
  });
}
