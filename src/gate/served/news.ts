import { type Decision, decide } from "../../base/decision.ts";
import { gateRow, sha256 } from "../../ledger/chain.ts";
import { lapseOf } from "../../ledger/credentials.ts";
import { describeRequest, isWaiting, type PendingRequest } from "../../ledger/overview.ts";
import { lineageOf, timeToStop } from "../../ledger/standing.ts";
import type { View } from "../../ledger/tables.ts";
import { stopAt } from "../stop-signal.ts";
import type { Caller, Desk, Target } from "./desk.ts";

// What the event streams tell. Each `follow…` returns the way to stop following.

/** What a caller must know of its run between calls. */
export interface RunNews {
  /** Set once work in flight must stop. Nothing follows it. */
  stop?: Decision | undefined;
  /** The stop that comes in this many milliseconds unless there is other news, for a caller that is cut off. */
  due?: { in: number; stop: Decision } | undefined;
  /** Changes whenever the tools on offer, their pins or their handling may have. */
  offers: string;
}

export async function followRun(
  desk: Desk,
  caller: Caller,
  target: Target,
  tell: (news: RunNews) => void,
): Promise<() => void> {
  const { keeper } = desk;
  const joined = await desk.reach(caller, target);
  const binding = desk.binding(joined);
  let told: { at: number; offers: string } | undefined;
  let seenLevels: unknown;
  let nextLook = 0;
  const look = async (changed: boolean) => {
    const levels = await binding.current();
    if (!changed && levels === seenLevels && keeper.ledger.clock() < nextLook) return;
    seenLevels = levels;
    const { lineage, lapse, expiresAt, acts, now } = await keeper.ledger.read((view, now) => ({
      lineage: lineageOf(view, joined[0].id),
      lapse: lapseOf(view, caller.id, now),
      expiresAt: view.get("credential", caller.id)?.expiresAt ?? 0,
      // Accepting and forgetting pins are among these.
      acts: gateRow(view).recorded,
      now,
    }));
    const hashes = levels.map(({ loaded }) => (loaded.error ? "" : loaded.hash));
    const offers = sha256(JSON.stringify([hashes, acts, lineage.map(({ clipped }) => clipped)])).slice(0, 16);
    const at = lapse ? decide([lapse]) : stopAt(lineage, now);
    if (typeof at !== "number") return tell({ stop: at, offers });
    nextLook = Math.min(at, expiresAt);
    if (told?.at === at && told.offers === offers) return;
    told = { at, offers };
    const left = timeToStop(lineage, now);
    tell({ due: Number.isFinite(at) ? { in: left, stop: stopAt(lineage, at) as Decision } : undefined, offers });
  };
  await look(true);
  return keeper.watcher.listen(look);
}

export type GateNews =
  /** A call waits for a person. Those that were waiting already come first. */
  | { event: "request"; data: PendingRequest }
  /** It waits no longer: it was answered or has expired, or its run has ended. */
  | { event: "settled"; data: { id: string } }
  /** A run, request, grant, budget or credential has changed. */
  | { event: "change"; data: object }
  /** There are records up to this position. */
  | { event: "records"; data: { position: number } }
  /** The stream's own credential no longer holds. Nothing follows it. */
  | { event: "end"; data: { message: string } };

export async function followGate(
  { keeper }: Desk,
  caller: Caller,
  tell: (news: GateNews) => void,
): Promise<() => void> {
  let known = new Set<string>();
  let position: number | undefined;
  let nextLook = 0;
  const look = async (changed: boolean) => {
    if (changed || keeper.ledger.clock() >= nextLook) {
      const { lapse, waiting, fresh, until } = await keeper.ledger.read((view, now) =>
        survey(view, now, caller, known),
      );
      if (lapse) return tell({ event: "end", data: { message: lapse.message } });
      for (const id of known) if (!waiting.has(id)) tell({ event: "settled", data: { id } });
      for (const data of fresh) tell({ event: "request", data });
      tell({ event: "change", data: {} });
      [known, nextLook] = [waiting, until];
    }
    const last = await keeper.ledger.store.lastPosition();
    if (last !== position) tell({ event: "records", data: { position: last } });
    position = last;
  };
  await look(true);
  return keeper.watcher.listen(look);
}

/** A request's whole call can be large, so only those of new ones are read. */
function survey(view: View, now: number, caller: Caller, known: ReadonlySet<string>) {
  const open = view.list("request").filter((request) => isWaiting(view, request, now));
  const ownExpiry = view.get("credential", caller.id)?.expiresAt ?? 0;
  return {
    lapse: lapseOf(view, caller.id, now),
    waiting: new Set(open.map(({ id }) => id)),
    fresh: open.filter(({ id }) => !known.has(id)).map((request) => describeRequest(view, request, now)),
    until: open.reduce((soonest, { expiresAt }) => Math.min(soonest, expiresAt), ownExpiry),
  };
}
