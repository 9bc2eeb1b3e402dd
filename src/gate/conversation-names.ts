import type { HookHost } from "../base/hosts.ts";
import type { Json } from "../base/json/value.ts";
import { sha256 } from "../ledger/chain.ts";

/** The name under which a conversation's labels and milestones are kept. */
export function sessionName(host: HookHost, conversation: Json): string {
  return sha256(JSON.stringify([host, conversation])).slice(0, 32);
}

/** A conversation that hooks put under two policies is two runs, since a run has one. */
export function runName(host: HookHost, id: string | undefined, projects: readonly string[], policy: string): string {
  const start = id?.replace(/[^A-Za-z\d]/g, "").slice(0, 8) || "chat";
  return `${host}/${start}-${sha256(JSON.stringify([id ?? projects, policy])).slice(0, 8)}`;
}
