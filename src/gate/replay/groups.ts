import type { Changed, Unjudged } from "./replay.ts";

const MAX_GROUPS = 1000;
const EXAMPLES = 3;

/** Decisions of one tool that change in the same way for the same reason, or that cannot be judged for one. */
export interface Group {
  count: number;
  /** The first few, of which the first speaks for all. */
  examples: [Changed | Unjudged, ...(Changed | Unjudged)[]];
}

/** Sorts a stream of results into a bounded number of groups. */
export class Groups {
  /** How many results fitted no group once there were too many. */
  ungrouped = 0;
  private readonly groups = new Map<string, Group>();

  add(result: Changed | Unjudged): void {
    const [first] = result.kind === "changed" ? result.violations : [];
    const reason = result.kind === "changed" ? [result.before, result.after, first?.code, first?.rule] : [result.why];
    const field = (result.kind === "changed" ? first?.field : result.field)?.replace(/\[\d+\]/g, "[]");
    const key = JSON.stringify([result.server, result.tool, field, ...reason]);
    const group = this.groups.get(key);
    if (group) {
      if (++group.count <= EXAMPLES) group.examples.push(result);
    } else if (this.groups.size < MAX_GROUPS) this.groups.set(key, { count: 1, examples: [result] });
    else this.ungrouped++;
  }

  /** The largest first. */
  list(): Group[] {
    return [...this.groups.values()].sort((a, b) => b.count - a.count);
  }
}
