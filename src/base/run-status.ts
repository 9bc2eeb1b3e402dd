import type { Period } from "./call.ts";

interface Permission {
  id: string;
  tool: string;
  server?: string | undefined;
  by: string | undefined;
  expiresAt: string;
}

/** A run as an operator sees it. Times are in ISO form. */
export interface RunStatus {
  run: string;
  id: string;
  parent?: string | undefined;
  state: "live" | "paused" | "killed" | "lease_expired" | "deadline_exceeded";
  /** Why it is not live. */
  why?: string | undefined;
  policy?: string | undefined;
  /** What `$PROJECT` stands for. */
  projects?: string[] | undefined;
  /** On a host's run: how many of its conversations the list leaves out. */
  olderConversations?: number | undefined;
  startedAt: string;
  /** Set if only heartbeats renew its lease. */
  supervised?: true | undefined;
  leaseEndsAt?: string | undefined;
  deadline?: string | undefined;
  clipped: string[];
  pending: number;
  /** Given and not yet spent. */
  approvals: Permission[];
  grants: (Permission & { scopes: string[] })[];
  budgets: { name: string; limit: string; per: Period; left: string }[];
}
