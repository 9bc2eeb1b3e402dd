import type { Call } from "../../base/call.ts";
import type { Decision } from "../../base/decision.ts";
import { GatelatchError } from "../../base/errors.ts";
import type { DiskFacts, DiskNeeds } from "../../engine/paths/facts.ts";
import type { Settlement } from "../../ledger/admission.ts";
import { sha256 } from "../../ledger/chain.ts";
import { AS_LAST_TOLD } from "../../ledger/pins.ts";
import type { LocalAdmitOptions } from "../admitter.ts";
import { gatherDisk, type OwnPlaces } from "../disk.ts";
import { dryRun } from "../dry-run.ts";
import type { Admission } from "../run-gate.ts";
import type { Caller, Desk, Target } from "./desk.ts";

export { GUARDED_KINDS } from "../../engine/paths/facts.ts";
export type { DiskFacts, DiskNeeds };

/** What must be found out on the caller's disk before its call can be judged. */
export interface DiskWanted {
  /** Each is to be answered under the same key. */
  needs: Record<string, DiskNeeds>;
  /** Guarded there too, since the caller is often on this machine. */
  stateFolder: string;
}

export interface ServedDecision extends Decision, Pick<Admission, "handling" | "awaited"> {
  /** The decision's place in its run's records. */
  seq?: number | undefined;
  /** On an `ask`: the longest that the policy lets a caller wait, in milliseconds. */
  wait?: number | undefined;
}

export interface Visit extends Omit<LocalAdmitOptions, "signal" | "listed" | "observe" | "readDisk" | "isWanted"> {
  /** `false` from a door that sees no lists. Without it, the tool is taken to be as the caller last told it. */
  listed?: string | null | false | undefined;
  /** The caller's answers to `DiskWanted`. With none at all, this machine's disk is read. */
  disk?: Record<string, DiskFacts> | undefined;
  /** For a caller that shares this process's viewpoint: what it would guard if it read the disk itself. */
  own?: Omit<OwnPlaces, "stateFolder"> | undefined;
  /** False once the caller has gone. */
  isPresent(): boolean;
}

/** Facts are keyed by a digest of their question, so that an edit of the policy cannot pair them with another. */
class CallerDisk {
  needs: DiskWanted["needs"] | undefined;
  private readonly facts: Record<string, DiskFacts>;

  constructor(facts: Record<string, DiskFacts>) {
    this.facts = facts;
  }

  readonly read = (needs: DiskNeeds): DiskFacts | undefined => {
    const key = sha256(JSON.stringify(needs));
    if (!this.facts[key]) this.needs = { ...this.needs, [key]: needs };
    return this.facts[key];
  };
}

/** Nothing is recorded or spent for a caller that has gone, or that has yet to answer for its disk. */
export async function admitFor(
  desk: Desk,
  caller: Caller,
  target: Target,
  call: Call,
  { disk: facts, own, isPresent, wait, listed = AS_LAST_TOLD, ...options }: Visit,
): Promise<ServedDecision | DiskWanted> {
  const gate = desk.openGate(caller, target) ?? (await desk.gate(caller, target));
  const disk = facts && new CallerDisk(facts);
  const readOwn = own && ((needs: DiskNeeds) => gatherDisk(needs, { ...own, stateFolder: desk.keeper.home }));
  const admission = await gate.admit(call, {
    ...options,
    // The caller's facts would be stale after a hold, so it waits apart and then sends the call again.
    wait: disk ? 0 : wait,
    listed: listed === false ? undefined : listed,
    readDisk: disk?.read ?? readOwn ?? desk.readDisk,
    isWanted: () => !disk?.needs && isPresent(),
  });
  if (disk?.needs) return { needs: disk.needs, stateFolder: desk.keeper.home };
  const { decision, seq, lapse } = admission as Settlement;
  if (lapse) throw new GatelatchError("unauthenticated", lapse.message);
  desk.receipts.keep(gate.id, admission);
  const { verdict, retry, violations, request } = decision;
  const longest = verdict === "ask" ? await gate.longestWait() : undefined;
  const { handling, awaited } = admission;
  return { verdict, retry, violations, request, seq, wait: longest, handling: unlessUsual(handling), awaited };
}

/** Nearly every call has the handling that its absence stands for. */
function unlessUsual(handling: Admission["handling"]): Admission["handling"] {
  return handling?.mask && handling.unmasked.length === 0 && !handling.observe ? undefined : handling;
}

/** What a fresh run under the same policies would be told. An operator has no run, and asks of the policy alone. */
export async function checkFor(
  desk: Desk,
  caller: Caller,
  target: Target,
  call: Call,
  facts: Visit["disk"],
): Promise<Decision | DiskWanted> {
  const { keeper, policy } = desk;
  const alone = caller.role === "operator" && target.run === undefined && target.runId === undefined;
  const policies = alone
    ? [await keeper.policy(policy).current()]
    : await desk.binding(await desk.reach(caller, target)).policies();
  const disk = facts && new CallerDisk(facts);
  const decision = await dryRun(policies, call, keeper, disk?.read ?? desk.readDisk);
  return disk?.needs ? { needs: disk.needs, stateFolder: keeper.home } : decision;
}
