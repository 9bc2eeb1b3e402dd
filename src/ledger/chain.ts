import { GatelatchError } from "../base/errors.ts";
import { writeJson } from "../base/json/write.ts";
import type { Head } from "../stores/store.ts";
import type { RecordContent } from "./record.ts";
import { sha256 } from "./sha256.ts";
import type { GateRow, Move, Run, Tx, View } from "./tables.ts";

export { sha256 };

/** The chain of acts that belong to no run. */
export const GATE = "gate";

/** Thrown by a rule that finds the store's contents inconsistent. */
export class DamageError extends Error {}

export function newId(bytes: number): string {
  return process.getBuiltinModule("node:crypto").randomBytes(bytes).toString("hex");
}

export function linkHash(previous: string, body: string): string {
  return sha256(previous + body);
}

export const ORIGIN: Head = { seq: 0, hash: "" };

export function headOf(view: View, chain: string): Head {
  return view.head(chain) ?? view.get("anchor", chain) ?? ORIGIN;
}

export function gateRow(view: View): GateRow {
  const gate = view.get("gate", GATE);
  if (!gate) throw new DamageError("has been emptied");
  return gate;
}

/** How long the gate's chain is known to have been. */
export function recordedByGate(view: View, gate: GateRow): number {
  return Math.max(gate.recorded, view.get("length", GATE) ?? 0);
}

let stamp = { at: 0, text: "" };

function timeText(at: number): string {
  if (stamp.at !== at) stamp = { at, text: new Date(at).toISOString() };
  return stamp.text;
}

function movedError({ to, done }: Move): GatelatchError {
  const message = done
    ? `This ledger has moved to ${to}. Point GATELATCH_STORE or GATELATCH_HOME there, and restart whatever uses it.`
    : `This ledger is being moved to ${to}. If that was interrupted, run \`gatelatch store copy\` again, or \`gatelatch store cancel\`.`;
  return new GatelatchError("store_unavailable", message);
}

/** Adds a record to the chain of a run or of the gate, and returns its sequence number. */
export function record(tx: Tx, owner: Run | GateRow, now: number, content: RecordContent): number {
  const { moved } = "name" in owner ? gateRow(tx) : owner;
  if (moved) throw movedError(moved);
  const head = headOf(tx, owner.id);
  const recorded = "name" in owner ? owner.recorded : recordedByGate(tx, owner);
  if (head.seq < recorded) throw new DamageError("has lost records");
  const seq = head.seq + 1;
  // A run's name needs no escaping: see `assertRunName`.
  const run = "name" in owner ? `"run":"${owner.name}",` : "";
  const body = `{"at":"${timeText(now)}",${run}"chain":"${owner.id}","seq":${seq},${writeJson(content).slice(1)}`;
  tx.append({ chain: owner.id, seq, body, hash: linkHash(head.hash, body) });
  return seq;
}

export function saveRun(tx: Tx, run: Run): Run {
  const saved = { ...run, recorded: headOf(tx, run.id).seq };
  tx.put("run", run.id, saved, run.parent);
  return saved;
}

/** Records a change of authority and stores the row that it leaves, on disk before anyone is told. */
export function enact<Owner extends Run | GateRow>(tx: Tx, owner: Owner, now: number, content: RecordContent): Owner {
  const recorded = record(tx, owner, now, content);
  tx.sync();
  if ("name" in owner) return saveRun(tx, owner) as Owner;
  tx.put("gate", GATE, { ...(owner as GateRow), recorded });
  return { ...owner, recorded };
}

/** Enacts in the gate's chain without writing its row, which every admission reads and so would wait for. */
export function enactApart(tx: Tx, now: number, content: RecordContent): void {
  tx.put("length", GATE, record(tx, gateRow(tx), now, content));
  tx.sync();
}
