import type { HookHost, Host } from "../../base/hosts.ts";
import type { Members } from "./config/tree.ts";

/** How long a host waits for the hook, in seconds. The hook is told, and blocks before then. */
export const HOOK_TIMEOUT = 600;

interface Profile {
  title: string;
  /** Its commands, one of which on the PATH shows that it is installed. */
  programs: string[];
  serversKey: string;
  /** Where a Streamable HTTP server's address goes. */
  urlKey: string;
}

export const PROFILES: Record<Host, Profile> = {
  claude: { title: "Claude Code", programs: ["claude"], serversKey: "mcpServers", urlKey: "url" },
  codex: { title: "Codex", programs: ["codex"], serversKey: "mcp_servers", urlKey: "url" },
  gemini: { title: "Gemini CLI", programs: ["gemini"], serversKey: "mcpServers", urlKey: "httpUrl" },
  copilot: { title: "Copilot CLI", programs: ["copilot"], serversKey: "mcpServers", urlKey: "url" },
  cursor: { title: "Cursor", programs: ["cursor", "cursor-agent"], serversKey: "mcpServers", urlKey: "url" },
  vscode: { title: "VS Code", programs: ["code"], serversKey: "servers", urlKey: "url" },
  "claude-desktop": { title: "Claude Desktop", programs: [], serversKey: "mcpServers", urlKey: "url" },
  windsurf: { title: "Windsurf", programs: ["windsurf"], serversKey: "mcpServers", urlKey: "serverUrl" },
};

export interface HookShape {
  events: [main: string, ...others: string[]];
  /** Those that come after a tool, where the host can be relied on for them. */
  postEvents: string[];
  /** Set where handlers come in groups, each with a matcher. This one matches every tool. */
  matcher?: string;
  /** What the file needs besides `hooks`. */
  header?: Members;
  lineKey: string;
  /** The handler's other members. */
  handler: Members;
}

const onWindows = process.platform === "win32";

export const HOOK_SHAPES: Record<HookHost, HookShape> = {
  claude: {
    events: ["PreToolUse"],
    postEvents: ["PostToolUse", "PostToolUseFailure"],
    matcher: "*",
    lineKey: "command",
    handler: { type: "command", timeout: HOOK_TIMEOUT, onFailure: "block", ...(onWindows && { shell: "powershell" }) },
  },
  codex: {
    events: ["PreToolUse"],
    postEvents: ["PostToolUse"],
    matcher: ".*",
    lineKey: "command",
    handler: { type: "command", timeout: HOOK_TIMEOUT, onFailure: "block" },
  },
  gemini: {
    events: ["BeforeTool"],
    postEvents: ["AfterTool"],
    matcher: ".*",
    lineKey: "command",
    handler: { name: "gatelatch", type: "command", timeout: HOOK_TIMEOUT * 1000 },
  },
  copilot: {
    events: ["preToolUse"],
    postEvents: ["postToolUse"],
    header: { version: 1 },
    lineKey: onWindows ? "powershell" : "bash",
    handler: { type: "command", timeoutSec: HOOK_TIMEOUT },
  },
  cursor: {
    // Only the second names an MCP call's server.
    events: ["preToolUse", "beforeMCPExecution"],
    postEvents: [],
    header: { version: 1 },
    lineKey: "command",
    handler: { timeout: HOOK_TIMEOUT, failClosed: true },
  },
  vscode: {
    events: ["PreToolUse"],
    postEvents: [],
    header: { version: 1 },
    lineKey: "command",
    handler: { type: "command", timeout: HOOK_TIMEOUT },
  },
};
