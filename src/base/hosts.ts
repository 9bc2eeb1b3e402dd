/** The hosts that can call a hook before a tool. */
export const HOOK_HOSTS = ["claude", "codex", "gemini", "copilot", "cursor", "vscode"] as const;
export type HookHost = (typeof HOOK_HOSTS)[number];

export const HOSTS = [...HOOK_HOSTS, "claude-desktop", "windsurf"] as const;
export type Host = (typeof HOSTS)[number];

export function isHookHost(name: string | undefined): name is HookHost {
  return HOOK_HOSTS.includes(name as HookHost);
}
