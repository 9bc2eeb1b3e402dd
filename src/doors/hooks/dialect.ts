import type { ToolTable } from "./tools.ts";

/** How one host talks to a hook. */
export interface Dialect {
  /** Built only for the host that is calling. */
  tools(): ToolTable;
  /** How long the host waits for a hook unless it is told otherwise, in milliseconds. */
  timeout: number;
  /** What to print to block a call. A key from another host's form can make a host ignore it all. */
  denial(reason: string): object;
  /** What to print to pass. Most hosts would take an `allow` as leave to skip their own prompt. */
  pass?: object;
  /** The folder that the conversation started in, from something that the agent cannot change. */
  project?(): string | undefined;
  /** An argument that the host adds to every tool, for its own use. */
  ownArgument?: string;
  /** What stands before a server's name in an MCP tool's name, and between the two. */
  mcp?: { prefix: string; separator: string; builtIn?: readonly string[] };
}

/** Claude Code's form, which Codex and VS Code share. */
export const nestedDenial = (reason: string) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
});
