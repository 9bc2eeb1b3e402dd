import type { Image } from "../image.ts";
import { paced } from "../paced.ts";
import type { ActContent } from "../record.ts";
import type { GateRow, Run } from "../tables.ts";
import { edited, type Mismatch, type Noted, type RowCheck } from "./check.ts";

const IMPOSING = new Set(["start", "end", "kill", "pause"]);

/** Finds a run's row, or the gate's, that gives back what the records took away. */
export class Restraints implements RowCheck {
  private readonly image: Image;
  private readonly rows = new Map<string, Run | GateRow>();
  /** The id of the newest run of each name. */
  private readonly newest = new Map<string, string>();
  /** For each chain, the restraints that are in force, with the records that imposed them. */
  private readonly imposed = new Map<string, Map<string, ActContent & Noted>>();

  constructor(image: Image) {
    this.image = image;
  }

  async gather(): Promise<void> {
    for (const { key, row } of this.image.entries("gate")) this.rows.set(key, row);
    for await (const { key, row } of paced(this.image.entries("run"))) {
      this.rows.set(key, row);
      this.newest.set(row.name, row.id);
    }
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

  async *mismatches(): AsyncGenerator<Mismatch> {
    for await (const [chain, row] of paced(this.rows)) {
      for (const act of this.imposed.get(chain)?.values() ?? []) {
        if (this.honours(row, act)) continue;
        yield edited({ chain, seq: act.seq }, `The stored state no longer holds this \`${act.kind}\``);
      }
      if ("name" in row && this.image.get("name", row.name) !== this.newest.get(row.name)) {
        yield edited({ chain }, "The run's name no longer leads to its newest run");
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
