import type { Image } from "../image.ts";
import type { ActContent } from "../record.ts";
import type { GateRow, Run } from "../tables.ts";
import type { Mismatch, Noted, RowCheck } from "./check.ts";

const IMPOSING = new Set(["start", "end", "kill", "pause"]);

/** Finds a run's row, or the gate's, that gives back what the records took away. */
export class Restraints implements RowCheck {
  private readonly rows: Map<string, Run | GateRow>;
  private readonly named: Set<string>;
  /** For each chain, the restraints that are in force, with the records that imposed them. */
  private readonly imposed = new Map<string, Map<string, ActContent & Noted>>();

  constructor(image: Image) {
    const runs = image.list("run");
    this.rows = new Map([...image.entries("gate"), ...image.entries("run")].map(({ key, row }) => [key, row]));
    const newest = new Map(runs.map(({ name, id }) => [name, id]));
    this.named = new Set([...newest].flatMap(([name, id]) => (image.get("name", name) === id ? name : [])));
  }

  note(act: Noted): void {
    if (act.kind === "decision") return;
    const imposed = this.imposed.get(act.chain) ?? new Map();
    this.imposed.set(act.chain, imposed);
    const clip = `clip ${act.tool?.toLowerCase()}`;
    if (IMPOSING.has(act.kind)) imposed.set(act.kind, act);
    else if (act.kind === "resume") imposed.delete("pause");
    else if (act.kind === "clip") imposed.set(clip, act);
    else if (act.kind === "unclip") imposed.delete(clip);
    // Only the record that starts a move says where to.
    else if (act.kind === "move" && act.label !== undefined) imposed.set("move", act);
    else if (act.kind === "move" || act.kind === "restore") imposed.delete("move");
  }

  *mismatches(): Generator<Mismatch> {
    for (const [chain, row] of this.rows) {
      for (const act of this.imposed.get(chain)?.values() ?? []) {
        if (this.honours(row, act)) continue;
        yield { chain, seq: act.seq, message: `The stored state no longer holds this \`${act.kind}\`: it was edited.` };
      }
      if ("name" in row && !this.named.has(row.name)) {
        yield { chain, message: "The run's name no longer leads to its newest run: it was edited." };
      }
    }
  }

  private honours(row: Run | GateRow, { kind, tool = "", parent }: ActContent): boolean {
    if (kind === "pause") return row.paused !== undefined;
    if (kind === "move") return (row as GateRow).moved !== undefined;
    const run = row as Run;
    if (kind === "kill") return run.ended?.code === "killed";
    if (kind === "end") return run.ended !== undefined;
    if (kind === "clip") return run.clipped.includes(tool);
    return parent === (this.rows.get(run.parent ?? "") as Run | undefined)?.name;
  }
}
