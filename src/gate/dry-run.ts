import type { Call } from "../base/call.ts";
import { type Decision, decide } from "../base/decision.ts";
import { overspending } from "../ledger/budgets.ts";
import { gatherDisk } from "./disk.ts";
import type { Resolver } from "./dns.ts";
import { JudgedCall } from "./judged-call.ts";
import type { GoodPolicy } from "./live-policy.ts";

export interface Surroundings {
  resolver: Resolver;
  /** The state folder, which is protected and not opened. */
  home: string;
}

/** What a fresh run would be told: no approvals, untouched budgets. Nothing is recorded or spent. */
export async function dryRun(loaded: GoodPolicy, call: Call, { resolver, home }: Surroundings): Promise<Decision> {
  const judged = new JudgedCall(call, [{ loaded, runs: [""] }], { run: "", arrivedAt: 0 });
  const hosts = judged.needsHosts ? await judged.lookUp(resolver) : undefined;
  judged.conclude((needs) => gatherDisk(needs, { stateFolder: home }), hosts);
  return decide([...judged.findings, ...judged.charges.flatMap((charge) => overspending(undefined, charge, 0) ?? [])]);
}
