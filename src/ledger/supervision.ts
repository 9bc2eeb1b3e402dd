import { GatelatchError } from "../base/errors.ts";
import { saveRun } from "./chain.ts";
import { changeTerms, renewal, supervisedLease } from "./runs.ts";
import { isDead, lineageOf, type Obstacle, obstacleFinding, settleObstacle } from "./standing.ts";
import type { Act, Tx } from "./tables.ts";

/** How a run stands after a heartbeat. */
export interface Pulse {
  run: string;
  state: "live" | Obstacle["code"];
  /** Why it is not live. */
  why?: string | undefined;
  /** Whether only heartbeats renew it. */
  supervised: boolean;
  /** Milliseconds for which one heartbeat keeps it alive. Absent if it has no lease. */
  lease?: number | undefined;
  deadline?: string | undefined;
}

/** From now on only heartbeats keep the run alive. Nothing undoes that, or makes the lease longer. */
export function supervise(tx: Tx, id: string, length: number, { at, by }: Act): void {
  if (!(Number.isSafeInteger(length) && length > 0)) {
    throw new GatelatchError("bad_usage", "A lease is a whole number of milliseconds, above zero.");
  }
  const lineage = lineageOf(tx, id);
  changeTerms(tx, lineage, { ...lineage[0], lease: supervisedLease(lineage[0], length, at) }, { at, by });
}

/** Renews a run's lease. One that comes too late makes the expiry permanent. */
export function heartbeat(tx: Tx, id: string, now: number): Pulse {
  const lineage = lineageOf(tx, id);
  const [run] = lineage;
  const { name, lease, deadline } = run;
  const obstacle = settleObstacle(tx, lineage, now);
  if (lease && !isDead(obstacle)) saveRun(tx, { ...run, lease: { ...lease, ...renewal(now) } });
  return {
    run: name,
    state: obstacle?.code ?? "live",
    why: obstacle && obstacleFinding(obstacle, run).message,
    supervised: lease?.supervised === true,
    lease: lease?.length,
    deadline: deadline && new Date(deadline.at).toISOString(),
  };
}
