import type { StoredRecord } from "../stores/store.ts";
import { headOf } from "./chain.ts";
import type { ActContent } from "./record.ts";
import type { GateRow, Run, View } from "./tables.ts";

/** The kind stands straight after the sequence number, so most records need no parsing. */
const RESTRAINT = /^\{[^{]*?,"seq":\d+,"kind":"(?:start|end|kill|pause|resume|clip|unclip)"/;

export interface Mismatch {
  chain: string;
  seq: number;
  message: string;
}

/** Admission reads rows, which no hash covers. This finds a row that gives back what the records took away. */
export class Restraints {
  private readonly rows = new Map<string, { row: Run | GateRow; length: number }>();
  private readonly named: Set<string>;
  /** For each chain, the restraints that are in force, with the records that imposed them. */
  private readonly imposed = new Map<string, Map<string, { seq: number; act: ActContent }>>();

  constructor(view: View) {
    // Listed, because a single row may come from a cache that has not seen the edit.
    const [runs, current] = [view.list("run"), new Set(view.list("name"))];
    for (const row of [...view.list("gate"), ...runs]) this.rows.set(row.id, { row, length: headOf(view, row.id).seq });
    const newest = new Map(runs.map(({ name, id }) => [name, id]));
    this.named = new Set(
      [...newest].flatMap(([name, id]) => (current.has(id) && view.get("name", name) === id ? name : [])),
    );
  }

  /** Takes sound records, in order. Those written since the rows were read say nothing about them. */
  note({ chain, seq, body }: StoredRecord): void {
    if (seq > (this.rows.get(chain)?.length ?? 0) || !RESTRAINT.test(body)) return;
    const act: ActContent = JSON.parse(body);
    const imposed = this.imposed.get(chain) ?? new Map();
    this.imposed.set(chain, imposed);
    const clip = `clip ${act.tool?.toLowerCase()}`;
    if (act.kind === "resume") imposed.delete("pause");
    else if (act.kind === "unclip") imposed.delete(clip);
    else imposed.set(act.kind === "clip" ? clip : act.kind, { seq, act });
  }

  *mismatches(): Generator<Mismatch> {
    for (const [chain, { row, length }] of this.rows) {
      for (const { seq, act } of this.imposed.get(chain)?.values() ?? []) {
        if (this.honours(row, act)) continue;
        yield { chain, seq, message: `The stored state no longer holds this \`${act.kind}\`: it was edited.` };
      }
      if ("name" in row && !this.named.has(row.name)) {
        yield { chain, seq: length, message: "The run's name no longer leads to its newest run: it was edited." };
      }
    }
  }

  private honours(row: Run | GateRow, { kind, tool = "", parent }: ActContent): boolean {
    if (kind === "pause") return row.paused !== undefined;
    const run = row as Run;
    if (kind === "kill") return run.ended?.code === "killed";
    if (kind === "end") return run.ended !== undefined;
    if (kind === "clip") return run.clipped.includes(tool);
    return parent === (this.rows.get(run.parent ?? "")?.row as Run | undefined)?.name;
  }
}
