import { runById } from "../ledger/standing.ts";
import { heartbeat, type Pulse, supervise } from "../ledger/supervision.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { currentUser } from "./home.ts";
import { type JoinOptions, LocalGate } from "./local-gate.ts";

export type { Pulse };

const DEFAULT_LEASE = 10_000;

/** What keeps one run alive. It can do nothing else. */
export interface Supervisor {
  readonly run: string;
  /** Renews the lease, and says how the run stands. It rejects if the ledger or the sidecar cannot be reached. */
  heartbeat(): Promise<Pulse>;
  /** A signal that aborts, with a `Decision` as its reason, on a kill, an expiry or the deadline. */
  watchForStop(): Promise<AbortSignal>;
  close(): Promise<void>;
}

export interface SuperviseOptions extends Omit<JoinOptions, "upstream"> {
  /** Milliseconds. The default is the lease that the run has, or else 10 seconds. */
  lease?: number | undefined;
  /** The state folder. */
  home?: string | undefined;
}

/** Joins or starts a run, and makes it supervisor-only for good. */
export async function superviseLocally({ lease, home, ...join }: SuperviseOptions): Promise<Supervisor> {
  const keeper = await Gatekeeper.open({ home });
  try {
    const gate = await LocalGate.join(keeper, join);
    await keeper.ledger.transact((tx, at) => {
      const length = lease ?? runById(tx, gate.id).lease?.length ?? DEFAULT_LEASE;
      supervise(tx, gate.id, length, { at, by: currentUser() });
    });
    return {
      run: gate.run,
      heartbeat: () => keeper.ledger.transact((tx, now) => heartbeat(tx, gate.id, now)),
      watchForStop: () => gate.watchForStop(),
      close: () => gate.close().finally(() => keeper.close()),
    };
  } catch (error) {
    await keeper.close();
    throw error;
  }
}
