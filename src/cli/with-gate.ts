import { Gatekeeper } from "../gate/gatekeeper.ts";
import { type JoinOptions, placeRun } from "../gate/join.ts";
import { LocalGate } from "../gate/local-gate.ts";
import { chosenSidecar, type SidecarAddress } from "../gate/remote/address.ts";
import type { RunGate } from "../gate/run-gate.ts";
import { gateFlags } from "./gate-flags.ts";
import { policyPath } from "./places.ts";

export interface GateChoice extends Pick<JoinOptions, "parent" | "hosting" | "upstream"> {
  /** As it was given. A sidecar has its own. */
  policy: string;
  /** What `$PROJECT` stands for. */
  projects: string[];
  run?: string | undefined;
  /** The default is the one that the flags name. */
  sidecar?: SidecarAddress | undefined;
  /** Names a local run from its policy's path. Through a sidecar, the default is the credential's run, which stands for the host. */
  defaultRun(path: string): string;
}

/** Runs a door's work with its run's gate: a sidecar's if one is named, and otherwise this machine's. */
export async function withGate<Result>(
  { policy, projects, run, defaultRun, parent, hosting, upstream, sidecar = chosenSidecar(gateFlags) }: GateChoice,
  work: (gate: RunGate) => Promise<Result>,
): Promise<Result> {
  const use = (gate: RunGate) => work(gate).finally(() => gate.close());
  if (sidecar) {
    const { RemoteGate } = await import("../gate/remote/remote-gate.ts");
    const gate = await RemoteGate.join(sidecar, {
      run,
      parent,
      upstream,
      projects,
      isHook: Boolean(hosting?.conversation),
    });
    if (!hosting?.conversation) return use(gate);
    return use(await gate.child(defaultRun(gate.run)).finally(() => gate.close()));
  }
  const path = policyPath(policy);
  const keeper = await Gatekeeper.open();
  try {
    const place = await placeRun(keeper, { run, parent, hosting }, () => defaultRun(path));
    return await use(await LocalGate.join(keeper, { ...place, hosting, policy: { path, projects }, upstream }));
  } finally {
    await keeper.close();
  }
}
