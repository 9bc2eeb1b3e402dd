import type { Host } from "./hosts.ts";

// Where each host keeps its hooks and its MCP servers. Paths have `/` between names on every system.

export interface HostFile {
  host: Host;
  scope: "user" | "project" | "managed";
  /** `hook-folder` is a folder whose every `*.json` holds hooks. `switches` can turn hooks off or send them elsewhere. */
  holds: readonly ("hooks" | "hook-folder" | "servers" | "switches")[];
  path: string;
}

export interface Machine {
  platform: "linux" | "darwin" | "win32";
  home: string;
  env: Readonly<Record<string, string | undefined>>;
}

type Row = [host: Host, path: string, ...holds: HostFile["holds"]];

const filesOf = (scope: HostFile["scope"], rows: Row[]): HostFile[] =>
  rows.map(([host, path, ...holds]) => ({ host, scope, holds, path }));

/** Relative to a project's folder. For each host, the file to prefer comes first. */
export const PROJECT_FILES = filesOf("project", [
  ["claude", ".claude/settings.json", "hooks"],
  ["claude", ".claude/settings.local.json", "hooks"],
  ["claude", ".mcp.json", "servers"],
  ["codex", ".codex/hooks.json", "hooks"],
  ["codex", ".codex/config.toml", "servers", "hooks"],
  ["gemini", ".gemini/settings.json", "hooks", "servers"],
  ["copilot", ".github/hooks", "hook-folder"],
  ["copilot", ".github/copilot/settings.json", "hooks"],
  ["copilot", ".github/copilot/settings.local.json", "hooks"],
  ["copilot", ".mcp.json", "servers"],
  ["copilot", ".github/mcp.json", "servers"],
  ["cursor", ".cursor/hooks.json", "hooks"],
  ["cursor", ".cursor/mcp.json", "servers"],
  ["vscode", ".github/hooks", "hook-folder"],
  ["vscode", ".vscode/mcp.json", "servers"],
  ["vscode", ".mcp.json", "servers"],
  ["vscode", ".vscode/settings.json", "switches"],
]);

export function projectFiles(project: string): HostFile[] {
  return PROJECT_FILES.map((file) => ({ ...file, path: `${project}/${file.path}` }));
}

export function userFiles({ platform, home, env }: Machine): HostFile[] {
  const claude = env.CLAUDE_CONFIG_DIR || `${home}/.claude`;
  const codex = env.CODEX_HOME || `${home}/.codex`;
  const gemini = `${env.GEMINI_CLI_HOME || home}/.gemini`;
  const copilot = env.COPILOT_HOME || `${home}/.copilot`;
  const apps = {
    linux: env.XDG_CONFIG_HOME || `${home}/.config`,
    darwin: `${home}/Library/Application Support`,
    win32: env.APPDATA || `${home}/AppData/Roaming`,
  }[platform];
  return filesOf("user", [
    ["claude", `${claude}/settings.json`, "hooks"],
    ["claude", `${env.CLAUDE_CONFIG_DIR || home}/.claude.json`, "servers"],
    ["codex", `${codex}/hooks.json`, "hooks"],
    ["codex", `${codex}/config.toml`, "servers", "hooks"],
    ["gemini", `${gemini}/settings.json`, "hooks", "servers"],
    ["copilot", `${copilot}/hooks`, "hook-folder"],
    ["copilot", `${copilot}/settings.json`, "hooks"],
    ["copilot", `${copilot}/mcp-config.json`, "servers"],
    ["copilot", `${copilot}/config.json`, "switches"],
    ["cursor", `${home}/.cursor/hooks.json`, "hooks"],
    ["cursor", `${home}/.cursor/mcp.json`, "servers"],
    ["vscode", `${home}/.copilot/hooks`, "hook-folder"],
    ["vscode", `${apps}/Code/User/mcp.json`, "servers"],
    ["vscode", `${copilot}/mcp-config.json`, "servers"],
    ["vscode", `${apps}/Code/User/settings.json`, "switches"],
    ["claude-desktop", `${apps}/Claude/claude_desktop_config.json`, "servers"],
    ["windsurf", `${home}/.codeium/windsurf/mcp_config.json`, "servers"],
    ["windsurf", `${home}/.codeium/mcp_config.json`, "servers"],
  ]);
}

/** An administrator's files, which bind every user. */
export function managedFiles({ platform, env }: Machine): HostFile[] {
  const data = env.ProgramData || "C:/ProgramData";
  const folder = (linux: string, elsewhere: string, windows = data) =>
    ({
      linux: `/etc/${linux}`,
      darwin: `/Library/Application Support/${elsewhere}`,
      win32: `${windows}/${elsewhere}`,
    })[platform];
  const claude = folder("claude-code", "ClaudeCode", env.ProgramFiles || "C:/Program Files");
  const codex = platform === "win32" ? `${data}/OpenAI/Codex` : "/etc/codex";
  return filesOf("managed", [
    ["claude", `${claude}/managed-settings.json`, "hooks"],
    ["claude", `${claude}/managed-mcp.json`, "servers"],
    ["codex", `${codex}/requirements.toml`, "hooks"],
    ["codex", `${codex}/config.toml`, "servers", "hooks"],
    [
      "gemini",
      `${folder("gemini-cli", platform === "darwin" ? "GeminiCli" : "gemini-cli")}/settings.json`,
      "hooks",
      "servers",
    ],
    ["copilot", "/etc/github-copilot/policy.d", "hook-folder"],
    ["cursor", `${folder("cursor", "Cursor")}/hooks.json`, "hooks"],
  ]);
}

/** Every file that a host reads on this machine when it works in these projects. */
export function hostFiles(machine: Machine, projects: readonly string[]): HostFile[] {
  return [...userFiles(machine), ...projects.flatMap(projectFiles), ...managedFiles(machine)];
}
