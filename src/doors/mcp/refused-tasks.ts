import { randomUUID } from "node:crypto";
import type { Decision } from "../../base/decision.ts";
import type { Json } from "../../base/json/value.ts";
import type { Id } from "./ids.ts";
import { Newest } from "./newest.ts";
import { ERRORS, errorReply, line, refusalResult } from "./replies.ts";

const MAX_KEPT = 1000;

/**
 * A client that sends `params.task` (revision 2025-11-25) accepts only a task in reply, and then fetches its result.
 * So a refusal of such a call is also a finished task, and the proxy answers for it.
 */
export class RefusedTasks {
  private readonly tasks = new Newest<string, { task: object; decision: Decision }>(MAX_KEPT);

  refuse(id: Id, decision: Decision): Buffer {
    const taskId = `gatelatch-${randomUUID()}`;
    const now = new Date().toISOString();
    // Not `failed`: the official client drops a failed task's result, and the reason with it.
    const task = { taskId, status: "completed", createdAt: now, lastUpdatedAt: now, ttl: null };
    this.tasks.set(taskId, { task, decision });
    return line({ id, result: { ...refusalResult(decision), task } });
  }

  has(taskId: Json | undefined): taskId is string {
    return typeof taskId === "string" && this.tasks.has(taskId);
  }

  answer(id: Id, method: string, taskId: string): Buffer {
    const refused = this.tasks.get(taskId);
    if (refused && method === "tasks/get") return line({ id, result: refused.task });
    if (refused && method === "tasks/result") return line({ id, result: refusalResult(refused.decision) });
    return errorReply(id, ERRORS.invalidParams, "That task has already ended.");
  }
}
