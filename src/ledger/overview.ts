import type { EarlierCall } from "../base/conversation.ts";
import { toViolation, type Violation } from "../base/decision.ts";
import { parseWrittenJson } from "../base/json/parse.ts";
import type { Json, JsonObject } from "../base/json/value.ts";
import type { RunStatus } from "../base/run-status.ts";
import { budgetLeft } from "./budgets.ts";
import { iso } from "./record.ts";
import { isGrantable, isOpen } from "./requests.ts";
import { isDead, lineageOf, obstacleFinding, obstacleOf, runById } from "./standing.ts";
import { hasExpired } from "./steady.ts";
import type { Budget, Reach, Request, Run, View } from "./tables.ts";

export type { RunStatus };

// The ledger's rows as an operator sees them: names for ids, ISO times, and nothing that has lapsed.

export interface PendingRequest extends Omit<Reach, "charges"> {
  id: string;
  run: string;
  tool: string;
  server?: string | undefined;
  /** Whole, with secrets masked. */
  args: JsonObject;
  cwd?: string;
  context?: Json;
  violations: Violation[];
  /** For a flow's ask: the calls that brought private and untrusted material into its conversation. */
  earlier?: EarlierCall[] | undefined;
  fingerprint: string;
  /** Whether it may be approved for a while. */
  grantable: boolean;
  /** What that would cover. */
  scopes?: string[] | undefined;
  charges?: (Budget & { budget: string; amount: string; left: string })[] | undefined;
  createdAt: string;
  expiresAt: string;
}

export function pendingRequests(view: View, now: number, runId?: string): PendingRequest[] {
  return view
    .list("request", runId)
    .filter((request) => isWaiting(view, request, now))
    .map((request) => describeRequest(view, request, now));
}

export function isWaiting(view: View, request: Request, now: number): boolean {
  if (request.state !== "pending" || !isOpen(request, now)) return false;
  return !isDead(obstacleOf(view, lineageOf(view, request.run), now));
}

export function describeRequest(view: View, request: Request, now: number): PendingRequest {
  const { id, tool, server, fingerprint, asks, earlier } = request;
  const { charges, ...call } = parseWrittenJson(view.get("call", id) ?? "") as unknown as Reach & { args: JsonObject };
  const grantable = isGrantable(request);
  return {
    id,
    run: runById(view, request.run).name,
    tool,
    server,
    ...call,
    charges: charges?.map(({ run, ...charge }) => ({
      ...charge,
      left: budgetLeft(view, charge.budget, charge, run, now),
    })),
    violations: asks.map(toViolation),
    earlier,
    fingerprint,
    grantable,
    scopes: grantable ? [...new Set(asks.map(({ scope }) => scope as string))] : undefined,
    createdAt: iso(request.createdAt),
    expiresAt: iso(request.expiresAt),
  };
}

export function statusOf(view: View, run: Run, now: number): RunStatus {
  const obstacle = obstacleOf(view, lineageOf(view, run.id), now);
  const dead = isDead(obstacle);
  const requests = dead ? [] : view.list("request", run.id).filter((request) => isOpen(request, now));
  const grants = dead ? [] : view.list("grant", run.id).filter((grant) => !hasExpired(grant, now));
  return {
    run: run.name,
    id: run.id,
    parent: run.parent && runById(view, run.parent).name,
    state: obstacle?.code ?? "live",
    why: obstacle && obstacleFinding(obstacle, run).message,
    policy: run.policy && "path" in run.policy ? run.policy.path : undefined,
    projects: run.policy?.projects,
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
