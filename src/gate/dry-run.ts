import { overLimit } from "../base/budget-refusal.ts";
import type { Call } from "../base/call.ts";
import { type Decision, decide, type Finding } from "../base/decision.ts";
import { tooEarly } from "../ledger/history.ts";
import { gatherDisk } from "./disk.ts";
import type { Resolver } from "./dns.ts";
import { JudgedCall } from "./judged-call.ts";
import type { LoadedPolicy } from "./live-policy.ts";

export interface Surroundings {
  resolver: Resolver;
  /** The state folder, which is protected and not opened. */
  home: string;
}

export interface Trial {
  /** What the policies find, with no approvals and untouched budgets. */
  findings: Finding[];
  /** One for each call that must have succeeded before this one. */
  unmet: Finding[];
}

/** What a fresh run would be told, once the calls that `after` names had succeeded. */
export async function dryRun(...given: Parameters<typeof tryCall>): Promise<Decision> {
  return decide((await tryCall(...given)).findings);
}

/** Nothing is recorded or spent. */
export async function tryCall(
  policies: readonly LoadedPolicy[],
  call: Call,
  { resolver, home }: Surroundings,
  readDisk: Parameters<JudgedCall["conclude"]>[0] = (needs) => gatherDisk(needs, { stateFolder: home }),
): Promise<Trial> {
  const levels = policies.map((loaded) => ({ loaded, runs: [""] }));
  const judged = new JudgedCall(call, levels, { run: "", arrivedAt: 0 });
  const hosts = judged.needsHosts ? await judged.lookUp(resolver) : undefined;
  judged.conclude(readDisk, hosts);
  return {
    findings: [...judged.findings, ...overLimit(judged.charges)],
    unmet: judged.bearing?.needs.map(tooEarly) ?? [],
  };
}
