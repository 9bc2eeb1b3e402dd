import { toViolation, type Violation } from "../base/decision.ts";
import { parseWrittenJson } from "../base/json/parse.ts";
import type { Json, JsonObject } from "../base/json/value.ts";
import { budgetLeft } from "./budgets.ts";
import { isGrantable, isOpen } from "./requests.ts";
import { isDead, lineageOf, type Obstacle, obstacleFinding, obstacleOf, runById } from "./standing.ts";
import type { Budget, Run, View } from "./tables.ts";

// The ledger's rows as an operator sees them: names for ids, ISO times, and nothing that has lapsed.

const iso = (at: number) => new Date(at).toISOString();

export interface PendingRequest {
  id: string;
  run: string;
  tool: string;
  server?: string | undefined;
  /** Whole, with secrets masked. */
  args: JsonObject;
  cwd?: string;
  context?: Json;
  violations: Violation[];
  fingerprint: string;
  /** Whether it may be approved for a while. */
  grantable: boolean;
  createdAt: string;
  expiresAt: string;
}

export function pendingRequests(view: View, now: number, runId?: string): PendingRequest[] {
  return view.list("request", runId).flatMap((request) => {
    if (request.state !== "pending" || !isOpen(request, now)) return [];
    const lineage = lineageOf(view, request.run);
    if (isDead(obstacleOf(view, lineage, now))) return [];
    const { id, tool, server, fingerprint } = request;
    return {
      id,
      run: lineage[0].name,
      tool,
      server,
      ...(parseWrittenJson(view.get("call", id) ?? "") as { args: JsonObject }),
      violations: request.asks.map(toViolation),
      fingerprint,
      grantable: isGrantable(request),
      createdAt: iso(request.createdAt),
      expiresAt: iso(request.expiresAt),
    };
  });
}

interface Permission {
  id: string;
  tool: string;
  server?: string | undefined;
  by: string | undefined;
  expiresAt: string;
}

export interface RunStatus {
  run: string;
  id: string;
  parent?: string | undefined;
  state: "live" | Obstacle["code"];
  /** Why it is not live. */
  why?: string | undefined;
  policy?: string | undefined;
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
  budgets: (Budget & { name: string; left: string })[];
}

export function statusOf(view: View, run: Run, now: number): RunStatus {
  const obstacle = obstacleOf(view, lineageOf(view, run.id), now);
  const dead = isDead(obstacle);
  const requests = dead ? [] : view.list("request", run.id).filter((request) => isOpen(request, now));
  const grants = dead ? [] : view.list("grant", run.id).filter(({ expiresAt }) => now < expiresAt);
  return {
    run: run.name,
    id: run.id,
    parent: run.parent && runById(view, run.parent).name,
    state: obstacle?.code ?? "live",
    why: obstacle && obstacleFinding(obstacle, run).message,
    policy: "path" in run.policy ? run.policy.path : undefined,
    startedAt: iso(run.startedAt),
    supervised: run.lease?.supervised,
    leaseEndsAt: run.lease && !obstacle ? iso(run.lease.renewedAt + run.lease.length) : undefined,
    deadline: run.deadline && iso(run.deadline.at),
    clipped: run.clipped,
    pending: requests.filter(({ state }) => state === "pending").length,
    approvals: requests
      .filter(({ state }) => state === "approved")
      .map(({ id, tool, server, answer, expiresAt }) => ({
        id,
        tool,
        server,
        by: answer?.by,
        expiresAt: iso(expiresAt),
      })),
    grants: grants.map(({ id, tool, server, by, scopes, expiresAt }) => ({
      id,
      tool,
      server,
      by,
      scopes,
      expiresAt: iso(expiresAt),
    })),
    budgets: Object.entries(run.budgets).map(([name, budget]) => ({
      name,
      ...budget,
      left: budgetLeft(view, name, budget, run.id, now),
    })),
  };
}

/** The newest run of each name, oldest first. */
export function currentRuns(view: View): Run[] {
  const current = new Set(view.list("name"));
  return view.list("run").filter(({ id }) => current.has(id));
}
