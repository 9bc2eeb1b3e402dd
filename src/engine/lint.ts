import { lintHosts } from "../policy/lint/hosts.ts";
import { lintTools } from "../policy/lint/tools.ts";
import type { Warning } from "../policy/lint/warning.ts";
import type { Policy } from "../policy/policy.ts";
import { lintShell } from "./shell/lint.ts";

/** Every warning that takes no disk and no server. */
export async function lintPolicy(policy: Policy): Promise<Warning[]> {
  return [...(await lintTools(policy)), ...lintHosts(policy), ...lintShell(policy)];
}
