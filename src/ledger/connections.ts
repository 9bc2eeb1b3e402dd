import type { Whereabouts } from "../base/conversation.ts";
import { GatelatchError } from "../base/errors.ts";
import { type Lineage, topOf } from "./standing.ts";
import type { Connection, Tx } from "./tables.ts";

// Nothing tells a proxy where a conversation begins or ends. So connections that are open together share one, which
// ends with the last of them, unless a host's hook knows better and says so call by call.

const SILENCE = 60_000;
/** One that has fallen silent may only be cut off, and must find its labels when it is back. */
const KEPT_SILENT = { most: 256, within: 7 * 86_400_000 };
const MAX_CONNECTIONS = 4096;

/** Says whether a process is running, or nothing if it is on another machine. */
export type Probe = (where: Whereabouts) => boolean | undefined;

/** Adds a connection to the conversation that is going on, or to a new one. For a known one it is a sign of life. */
export function sit(tx: Tx, lineage: Lineage, id: string, where: Whereabouts, probe: Probe, now: number): void {
  const top = topOf(lineage);
  const known = tx.get("connection", id);
  if (known && known.top !== top.id) throw new GatelatchError("refused", "That connection is another run's.");
  if (known) {
    tx.put("connection", id, { ...known, seenAt: now }, top.id);
    return;
  }
  const isNewcomerRunning = probe(where);
  const all = tx
    .list("connection", top.id)
    .map((each) => ({ each, isRunning: isSameProcess(each.where, where) ? isNewcomerRunning : probe(each.where) }));
  const live = all.filter(({ each, isRunning }) => isRunning ?? now - each.seenAt < SILENCE).map(({ each }) => each);
  if (live.length >= MAX_CONNECTIONS) {
    throw new GatelatchError("refused", `Run \`${top.name}\` has ${MAX_CONNECTIONS} open connections. Close some.`);
  }
  const silent = all
    .filter(({ isRunning }) => isRunning === undefined)
    .map(({ each }) => each)
    .filter(({ seenAt }) => now - seenAt >= SILENCE && now - seenAt < KEPT_SILENT.within)
    .slice(-KEPT_SILENT.most);
  const company = top.policy ? live[0] : companyUnderHost(live, where);
  const connection = { id, top: top.id, conversation: company?.conversation ?? `${top.id}:${id}`, where, seenAt: now };
  tx.put("connection", id, connection, top.id);
  const before = all.map(({ each }) => each);
  keepOnly(tx, top.id, before, [...live, ...silent, connection]);
}

const isSameProcess = (a: Whereabouts, b: Whereabouts) =>
  a.machine === b.machine && a.pid === b.pid && a.birth === b.birth;

/** Two windows of one host, each in a project of its own, are two conversations. */
function companyUnderHost(live: Connection[], { owner, project }: Whereabouts): Connection | undefined {
  return (
    live.find(({ where }) => where.owner === owner) ??
    live.find(({ where }) => where.project === project || where.owner === undefined || owner === undefined)
  );
}

export function leave(tx: Tx, lineage: Lineage, id: string): void {
  const top = topOf(lineage).id;
  const all = tx.list("connection", top);
  const others = all.filter((connection) => connection.id !== id);
  keepOnly(tx, top, all, others);
}

/** Removes the other connections, and the conversations that only they were in. */
function keepOnly(tx: Tx, top: string, all: Connection[], kept: Connection[]): void {
  const staying = new Set(kept);
  const beside = new Set(kept.map(({ conversation }) => conversation));
  for (const connection of all) {
    if (staying.has(connection)) continue;
    tx.remove("connection", connection.id);
    if (!beside.has(connection.conversation)) tx.remove("conversation", connection.conversation);
  }
  tx.put("conversation", top, { ...tx.get("conversation", top), beside: [...beside] });
}
