import { isDeepStrictEqual } from "node:util";
import { GatelatchError } from "../../base/errors.ts";
import type { Role } from "../../base/token.ts";
import { saveRun } from "../../ledger/chain.ts";
import { credentialFor, lapseOf } from "../../ledger/credentials.ts";
import { assertRunName, openChild, openRun } from "../../ledger/runs.ts";
import { findRun, type Lineage, lineageOf, topOf } from "../../ledger/standing.ts";
import { heartbeat, type Pulse, supervise } from "../../ledger/supervision.ts";
import type { PolicyOrigin, Tx, View } from "../../ledger/tables.ts";
import { Binding, type Bound, termsOf, unnamedServerError } from "../binding.ts";
import type { Gatekeeper } from "../gatekeeper.ts";
import { LocalGate } from "../local-gate.ts";
import { assertNoSecret } from "../names.ts";
import { Operator } from "../operator.ts";
import { Receipts } from "./receipts.ts";
import { Recent } from "./recent.ts";
import { sharedDisk } from "./shared-disk.ts";

const MAX_GATES = 4096;

/** Whoever has shown a good token. */
export interface Caller {
  /** The credential's id. */
  id: string;
  role: Role;
  label?: string | undefined;
  run?: string | undefined;
  runId?: string | undefined;
}

/** Which run a caller means. The default is its credential's own. */
export interface Target {
  run?: string | undefined;
  /** Stays with one run, even once `restart` has given its name to another. */
  runId?: string | undefined;
  /** For a proxy: what identifies its server, and whether that server has been given a name. */
  upstream?: { identity: string; named: boolean } | undefined;
}

export interface NewRun {
  name: string;
  parent?: string | undefined;
  /** Makes the run supervisor-only, with a lease of this many milliseconds. */
  lease?: number | undefined;
}

/** The gate as it is offered to other programs: under one policy, and to each only as far as its credential goes. */
export class Desk {
  readonly keeper: Gatekeeper;
  readonly policy: PolicyOrigin;
  readonly receipts: Receipts;
  readonly readDisk: ReturnType<typeof sharedDisk>;
  private readonly gates = new Recent<LocalGate>(MAX_GATES);

  private constructor(keeper: Gatekeeper, policy: PolicyOrigin) {
    this.keeper = keeper;
    this.policy = policy;
    this.receipts = new Receipts(keeper);
    this.readDisk = sharedDisk(keeper.home);
  }

  static async open(keeper: Gatekeeper, policy: PolicyOrigin): Promise<Desk> {
    await keeper.policy(policy).good();
    return new Desk(keeper, policy);
  }

  async authenticate(token: string): Promise<Caller> {
    const found = await this.keeper.ledger.read((view, now) => {
      const credential = credentialFor(view, token);
      return credential && { credential, lapse: lapseOf(view, credential.id, now) };
    });
    if (!found) throw new GatelatchError("unauthenticated", "This gate did not issue that token.");
    if (found.lapse) throw new GatelatchError("unauthenticated", found.lapse.message);
    const { id, role, label, run, runId } = found.credential;
    return { id, role, label, run, runId };
  }

  operator(caller: Caller): Operator {
    if (caller.role !== "operator") throw new GatelatchError("forbidden", "Only an operator may do that.");
    return new Operator(this.keeper.ledger, nameOf(caller));
  }

  /** The gate for a run within the caller's reach, if one is at hand. Nearly every admission finds one. */
  openGate(caller: Caller, { run, runId, upstream }: Target): LocalGate | undefined {
    const id = runId ?? (run === undefined || run === caller.run ? caller.runId : undefined);
    return id === undefined ? undefined : this.gates.get(gateKey(caller, id, upstream));
  }

  async gate(caller: Caller, target: Target): Promise<LocalGate> {
    const open = this.openGate(caller, target);
    if (open) return open;
    const lineage = await this.reach(caller, target);
    const key = gateKey(caller, lineage[0].id, target.upstream);
    const footing = {
      upstream: target.upstream,
      credential: caller.id,
      realm: caller.run,
      bounds: this.boundsOn(lineage),
    };
    return this.gates.get(key) ?? this.gates.set(key, LocalGate.attend(this.keeper, lineage, footing));
  }

  /** Those of the connections that are in the caller's own tree of runs. It may speak to no others. */
  connectionsWithin(gate: LocalGate, ids: readonly string[]): Promise<string[]> {
    return this.keeper.ledger.read((view) => {
      const top = topOf(lineageOf(view, gate.id)).id;
      return ids.filter((id) => view.get("connection", id)?.top === top);
    });
  }

  /** The policies that judge a lineage's calls here. */
  binding(lineage: Lineage): Binding {
    return new Binding(this.keeper, lineage, false, this.boundsOn(lineage));
  }

  /** Like `gate`, and refuses at once what would make every call fail. */
  async join(caller: Caller, target: Target): Promise<{ run: string; runId: string }> {
    const loaded = await this.keeper.policy(this.policy).current();
    const unfit = !loaded.error && target.upstream?.named === false && unnamedServerError(loaded.policy);
    if (unfit) throw new GatelatchError("bad_usage", unfit.message);
    const [{ name, id }] = await this.reach(caller, target);
    return { run: name, runId: id };
  }

  /**
   * Joins or starts a child of a run within the caller's reach. A new one is named `PARENT/NAME`. If a workload could
   * take any name, a run that the operator later started under that name would be the workload's to act for.
   */
  async child(caller: Caller, parent: Target, name: string): Promise<{ run: string; runId: string }> {
    assertNoSecret(name);
    assertRunName(name);
    const [{ id, name: parentName }] = await this.reach(caller, parent);
    const start = { policy: this.policy, terms: await this.terms(), by: nameOf(caller), asItIs: true };
    return this.keeper.ledger.transact((tx, now) => {
      const isWhole = name.startsWith(`${parentName}/`) || findRun(tx, name)?.parent === id;
      const [child] = openChild(tx, id, { ...start, name: isWhole ? name : `${parentName}/${name}` }, now);
      return { run: child.name, runId: child.id };
    });
  }

  /** The operator's way to start a run ahead of its first call, or to put one under supervision. */
  async start(caller: Caller, { name, parent, lease }: NewRun): Promise<void> {
    assertNoSecret(name);
    const by = nameOf(caller);
    const start = { name, parent, policy: this.policy, terms: await this.terms(), by, asItIs: true };
    await this.keeper.ledger.transact((tx, at) => {
      const [{ id }] = openRun(tx, start, at);
      if (lease !== undefined) supervise(tx, id, lease, { at, by });
    });
  }

  async heartbeat(caller: Caller, run: string): Promise<Pulse> {
    if (run !== caller.run) throw outOfReach(caller);
    const lineage = await this.reach(caller, {});
    // An edit that makes the run supervisor-only must not wait for the agent's next call.
    await new Binding(this.keeper, lineage, false).current();
    return this.keeper.ledger.transact((tx, now) => {
      assertHolds(tx, caller, now);
      return heartbeat(tx, lineage[0].id, now);
    });
  }

  /** The run that a caller means, and its ancestors. The first use of a credential starts its run. */
  async reach(caller: Caller, { run, runId }: Target): Promise<Lineage> {
    const terms = await this.terms();
    return this.keeper.ledger.transact((tx, now) => {
      assertHolds(tx, caller, now);
      if (caller.run === undefined || caller.runId === undefined) throw outOfReach(caller);
      const own = tx.get("run", caller.runId);
      if (!own) openRun(tx, { name: caller.run, policy: this.policy, terms, by: nameOf(caller) }, now);
      // Like a proxy, a sidecar brings its policy to the run that it joins. A child keeps what its parent gave it.
      else if (caller.role === "workload" && !own.parent && !isDeepStrictEqual(own.policy, this.policy)) {
        saveRun(tx, { ...own, policy: this.policy });
      }
      return lineageWithin(
        tx,
        caller,
        runId ?? (run === undefined || run === caller.run ? caller.runId : findRun(tx, run)?.id),
      );
    });
  }

  /** The sidecar's policy judges every call and charges every run, whichever policies those runs stand under. */
  private boundsOn(lineage: Lineage): Bound[] {
    return lineage.map(({ id }) => ({ run: id, policy: this.policy }));
  }

  /** Under a broken policy a run starts with no terms. It is allowed nothing until it has taken the mended ones. */
  private async terms(): Promise<ReturnType<typeof termsOf>> {
    const loaded = await this.keeper.policy(this.policy).current();
    return loaded.error ? { budgets: {} } : termsOf(loaded.policy);
  }
}

function gateKey(caller: Caller, runId: string, upstream: Target["upstream"]): string {
  return upstream ? `${caller.id} ${runId} ${upstream.named} ${upstream.identity}` : `${caller.id} ${runId}`;
}

/** Who records name for what a caller does. */
function nameOf({ id, label }: Caller): string {
  return label === undefined ? `credential ${id}` : `${label} (credential ${id})`;
}

function assertHolds(tx: Tx, caller: Caller, now: number): void {
  const lapse = lapseOf(tx, caller.id, now);
  if (lapse) throw new GatelatchError("unauthenticated", lapse.message);
}

/** A run that does not exist is refused in the same words as one that is another's. */
function lineageWithin(view: View, caller: Caller, id: string | undefined): Lineage {
  const lineage = id !== undefined && view.get("run", id) ? lineageOf(view, id) : undefined;
  const reachable = caller.role === "workload" ? lineage : lineage?.slice(0, 1);
  if (lineage && reachable?.some((run) => run.id === caller.runId)) return lineage;
  throw outOfReach(caller);
}

function outOfReach({ role, run }: Caller): GatelatchError {
  const reach = `is for run \`${run}\`${role === "workload" ? " and its children" : ""}, and no other`;
  return new GatelatchError("forbidden", `This credential ${run === undefined ? "has no run" : reach}.`);
}
