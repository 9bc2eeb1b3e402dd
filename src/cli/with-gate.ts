import { Gatekeeper } from "../gate/gatekeeper.ts";
import { type JoinOptions, LocalGate } from "../gate/local-gate.ts";
import { chosenSidecar } from "../gate/remote/address.ts";
import type { RunGate } from "../gate/run-gate.ts";
import { gateFlags } from "./gate-flags.ts";
import { policyPath } from "./options.ts";

export interface GateChoice extends Pick<JoinOptions, "parent" | "upstream"> {
  /** As it was given. A sidecar has its own. */
  policy: string;
  run: string | undefined;
  /** Names a local run from its policy's path. Through a sidecar, the default is the credential's run. */
  defaultRun(path: string): string;
}

/** Runs a door's work with its run's gate: a sidecar's if one is named, and otherwise this machine's. */
export async function withGate<Result>(
  { policy, run, defaultRun, parent, upstream }: GateChoice,
  work: (gate: RunGate) => Promise<Result>,
): Promise<Result> {
  const use = (gate: RunGate) => work(gate).finally(() => gate.close());
  const sidecar = chosenSidecar(gateFlags);
  if (sidecar) {
    const { RemoteGate } = await import("../gate/remote/remote-gate.ts");
    return use(await RemoteGate.join(sidecar, { run, parent, upstream }));
  }
  const path = policyPath(policy);
  const keeper = await Gatekeeper.open();
  try {
    return await use(
      await LocalGate.join(keeper, { run: run ?? defaultRun(path), parent, policy: { path }, upstream }),
    );
  } finally {
    await keeper.close();
  }
}
