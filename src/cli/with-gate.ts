import { enclosingRun } from "../gate/environment.ts";
import { Gatekeeper } from "../gate/gatekeeper.ts";
import { type JoinOptions, LocalGate } from "../gate/local-gate.ts";
import { chosenSidecar, type SidecarAddress } from "../gate/remote/address.ts";
import type { RunGate } from "../gate/run-gate.ts";
import { isHeld } from "../ledger/hosts.ts";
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
    let enclosing = parent === undefined ? enclosingRun(run) : undefined;
    // A run has one parent. That is the supervised run, unless the operator has acted on the whole host.
    if (enclosing && hosting && (await keeper.ledger.read((view) => isHeld(view, hosting.host)))) {
      enclosing = undefined;
    }
    // The same command outside supervision is another run, so it needs another name.
    const name = run ?? (enclosing === undefined ? defaultRun(path) : `${enclosing}/${defaultRun(path)}`);
    const joining = { run: name, parent: parent ?? enclosing, hosting, policy: { path, projects }, upstream };
    return await use(await LocalGate.join(keeper, joining));
  } finally {
    await keeper.close();
  }
}
