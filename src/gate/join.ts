import { type Hosting, isHeld, openUnderHost } from "../ledger/hosts.ts";
import { openChild, openRun, type RunStart } from "../ledger/runs.ts";
import { findRun, type Lineage, runById } from "../ledger/standing.ts";
import { followParent } from "../ledger/succession.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { termsOf, unnamedServerError } from "./binding.ts";
import { enclosingRun } from "./environment.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import { currentUser } from "./home.ts";
import { assertNoSecret } from "./names.ts";

export interface JoinOptions {
  run: string;
  parent?: string | undefined;
  /** Makes it a child of a host's run, unless it is given a parent. */
  hosting?: Hosting | undefined;
  policy: PolicyOrigin;
  /** For a proxy: what identifies its server, and whether that server has been given a name. */
  upstream?: { identity: string; named: boolean } | undefined;
}

/** The name and parent of a command's run, which by default stands under the `gatelatch supervise` that encloses it. */
export async function placeRun(
  keeper: Gatekeeper,
  { run, parent, hosting }: Pick<JoinOptions, "parent" | "hosting"> & { run?: string | undefined },
  defaultName: () => string,
): Promise<Pick<JoinOptions, "run" | "parent">> {
  const enclosing = parent === undefined ? enclosingRun(run) : undefined;
  // A run has one parent. That is the supervised run, unless the operator has acted on the whole host.
  if (!enclosing || (hosting && (await keeper.ledger.read((view) => isHeld(view, hosting.host))))) {
    return { run: run ?? defaultName(), parent };
  }
  // The same command outside supervision is another run, so it needs another name.
  return { run: run ?? `${enclosing}/${defaultName()}`, parent: enclosing };
}

/** Joins the run that has this name now, or starts it. */
export async function joinRun(keeper: Gatekeeper, options: JoinOptions): Promise<Lineage> {
  const { run, parent, hosting, policy: origin, upstream } = options;
  assertNoSecret(run);
  const { policy } = await keeper.policy(origin).good();
  const unfit = upstream?.named === false && unnamedServerError(policy);
  if (unfit) throw unfit;
  const start = { name: run, parent, policy: origin, terms: termsOf(policy), by: currentUser() };
  return keeper.ledger.transact((tx, now) => {
    if (parent !== undefined) followParent(tx, run, findRun(tx, parent), { at: now, by: start.by });
    return hosting ? openUnderHost(tx, hosting, start, now) : openRun(tx, start, now);
  });
}

/** Joins or starts a child of the run with this id. */
export async function joinChild(
  keeper: Gatekeeper,
  parentId: string,
  child: Pick<RunStart, "name" | "policy" | "asItIs">,
): Promise<Lineage> {
  assertNoSecret(child.name);
  const { policy } = await keeper.policy(child.policy).good();
  const start = { ...child, terms: termsOf(policy), by: currentUser() };
  return keeper.ledger.transact((tx, now) => {
    followParent(tx, child.name, runById(tx, parentId), { at: now, by: start.by });
    return openChild(tx, parentId, start, now);
  });
}
