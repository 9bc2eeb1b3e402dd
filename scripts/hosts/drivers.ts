import type { ToolCall } from "./model.ts";

export interface Entry {
  command: string;
  args: string[];
}

/** How to run one host with no terminal, against a model at `url`, with its own permission prompts out of the way. */
export interface Driver {
  package: string;
  /** From `node_modules`. */
  program: string;
  args: string[];
  env(url: string): Record<string, string>;
  /** The user's settings before set-up, by path from the home folder. They have one MCP server, `notes`. */
  settings(url: string, server: Entry): Record<string, string | object>;
  shell(command: string): ToolCall;
  write(path: string): ToolCall;
  mcp: ToolCall;
}

const PROMPT = "Follow the script.";
const KEY = "unused";

export const DRIVERS = {
  gemini: {
    package: "@google/gemini-cli",
    program: ".bin/gemini",
    args: ["--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--prompt", PROMPT],
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    settings: (_url, notes) => ({
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        tools: { useRipgrep: false },
        mcpServers: { notes },
      },
    }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    write: (path) => ({ name: "write_file", input: { file_path: path, content: "x" } }),
    mcp: { name: "mcp_notes_read_notes", input: { wait_for_previous: true } },
  },
  codex: {
    package: "@openai/codex",
    program: ".bin/codex",
    args: ["exec", "--skip-git-repo-check", "--sandbox", "workspace-write", PROMPT],
    env: () => ({ SCRIPTED_KEY: KEY }),
    settings: (url, { command, args }) => ({
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
features = { apps = false, plugins = false }
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses", env_key = "SCRIPTED_KEY" }

[mcp_servers.notes]
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
required = true
default_tools_approval_mode = "approve"
`,
    }),
    shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    write: (path) => ({ name: "apply_patch", input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n` }),
    mcp: { namespace: "mcp__notes", name: "read_notes", input: {} },
  },
  claude: {
    package: "@anthropic-ai/claude-code",
    program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    args: ["--print", PROMPT, "--permission-mode", "default", "--allowedTools", "Bash,Write,mcp__notes__read_notes"],
    env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }),
    settings: (_url, notes) => ({ ".claude.json": { mcpServers: { notes } } }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    write: (path) => ({ name: "Write", input: { file_path: path, content: "x" } }),
    mcp: { name: "mcp__notes__read_notes", input: {} },
  },
  copilot: {
    package: "@github/copilot",
    program: ".bin/copilot",
    args: ["--prompt", PROMPT, "--allow-all-tools"],
    env: (url) => ({
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "scripted",
      COPILOT_OFFLINE: "true",
    }),
    settings: (_url, notes) => ({
      ".copilot/mcp-config.json": { mcpServers: { notes: { type: "stdio", ...notes, tools: ["*"] } } },
    }),
    shell: (command) => ({ name: "bash", input: { command, description: "A scripted step" } }),
    write: (path) => ({ name: "create", input: { path, file_text: "x" } }),
    mcp: { name: "notes-read_notes", input: {} },
  },
} satisfies Record<string, Driver>;

export type Driven = keyof typeof DRIVERS;
