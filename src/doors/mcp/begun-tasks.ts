import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { Newest } from "./newest.ts";

const MAX_TASKS = 10_000;

/** Remembers the call that began each task, whose result must be masked as that call's would be. */
export class BegunTasks<Source> {
  private readonly sources = new Newest<Json | undefined, Source>(MAX_TASKS);

  /** `result` is the call's own, which names the task. */
  note(result: JsonObject, source: Source): void {
    const { taskId } = isJsonObject(result.task) ? result.task : result;
    if (typeof taskId === "string") this.sources.set(taskId, source);
  }

  sourceOf(taskId: Json | undefined): Source | undefined {
    return this.sources.get(taskId);
  }
}
