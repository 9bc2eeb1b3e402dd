import { GatelatchError } from "../base/errors.ts";
import { HOSTS } from "../base/hosts.ts";
import { newId } from "../ledger/chain.ts";
import { openRun } from "../ledger/runs.ts";
import { findRun, NO_POLICY } from "../ledger/standing.ts";
import { attend, followParent, leave, startAgain } from "../ledger/succession.ts";
import { heartbeat, type Pulse, supervise } from "../ledger/supervision.ts";
import type { PolicyOrigin, Run } from "../ledger/tables.ts";
import { termsOf } from "./binding.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { currentUser } from "./home.ts";
import { LocalGate } from "./local-gate.ts";
import { assertNoSecret } from "./names.ts";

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

export interface SuperviseOptions {
  run: string;
  parent?: string | undefined;
  /** Without one the run keeps the policy that it has, if any. */
  policy?: PolicyOrigin | undefined;
  /** Milliseconds. The default is the lease that the run has, or else 10 seconds. */
  lease?: number | undefined;
  /** The state folder. */
  home?: string | undefined;
}

/** Joins or starts a run, and makes it supervisor-only for good. Closing finishes the run. */
export async function superviseLocally({ home, ...options }: SuperviseOptions): Promise<Supervisor> {
  const keeper = await Gatekeeper.open({ home });
  const { ledger } = keeper;
  const self = newId(8);
  let run: Run | undefined;
  const close = async () => {
    const id = run?.id;
    // If this fails, the lease runs out by itself.
    if (id) await ledger.transact((tx, at) => leave(tx, id, self, { at, by: currentUser() })).catch(() => {});
    await keeper.close();
  };
  try {
    run = await takeCharge(keeper, options, self);
    const gate = await LocalGate.join(keeper, { run: run.name, policy: run.policy as PolicyOrigin });
    return {
      run: gate.run,
      heartbeat: () =>
        ledger.transact((tx, now) => {
          attend(tx, gate.id, self, now);
          return heartbeat(tx, gate.id, now);
        }),
      watchForStop: () => gate.watchForStop(),
      close: () => gate.close().finally(close),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** In one transaction, so that no failure leaves a run alive and unsupervised. */
async function takeCharge(keeper: Gatekeeper, options: SuperviseOptions, supervisor: string): Promise<Run> {
  const { run: name, parent, policy = NO_POLICY, lease } = options;
  assertNoSecret(name);
  // Finishing it would end every conversation in that host, supervised or not.
  if (HOSTS.some((host) => host === name)) {
    throw new GatelatchError(
      "bad_usage",
      `Run \`${name}\` stands for the whole host. Use another name, such as \`${name}-task\`.`,
    );
  }
  const terms = termsOf((await keeper.policy(policy).good()).policy);
  return keeper.ledger.transact((tx, at) => {
    const act = { at, by: currentUser() };
    startAgain(tx, name, act);
    if (parent !== undefined) followParent(tx, name, findRun(tx, parent), act);
    const [run] = openRun(tx, { name, parent, policy, terms, by: act.by, asItIs: policy === NO_POLICY }, at);
    supervise(tx, run.id, lease ?? run.lease?.length ?? DEFAULT_LEASE, act);
    attend(tx, run.id, supervisor, at);
    return run;
  });
}
