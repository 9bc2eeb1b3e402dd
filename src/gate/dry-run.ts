import type { Call } from "../base/call.ts";
import { type Decision, decide } from "../base/decision.ts";
import { overspending } from "../ledger/budgets.ts";
import { gatherDisk } from "./disk.ts";
import type { Resolver } from "./dns.ts";
import { JudgedCall } from "./judged-call.ts";
import type { LoadedPolicy } from "./live-policy.ts";

export interface Surroundings {
  resolver: Resolver;
  /** The state folder, which is protected and not opened. */
  home: string;
}

/** What a fresh run would be told: no approvals, untouched budgets. Nothing is recorded or spent. */
export async function dryRun(
  policies: readonly LoadedPolicy[],
  call: Call,
  { resolver, home }: Surroundings,
  readDisk: Parameters<JudgedCall["conclude"]>[0] = (needs) => gatherDisk(needs, { stateFolder: home }),
): Promise<Decision> {
  const levels = policies.map((loaded) => ({ loaded, runs: [""] }));
  const judged = new JudgedCall(call, levels, { run: "", arrivedAt: 0 });
  const hosts = judged.needsHosts ? await judged.lookUp(resolver) : undefined;
  judged.conclude(readDisk, hosts);
  return decide([...judged.findings, ...judged.charges.flatMap((charge) => overspending(undefined, charge, 0) ?? [])]);
}
