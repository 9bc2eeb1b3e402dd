import { existsSync } from "node:fs";
import type { Command } from "commander";
import { badUsage } from "../../base/errors.ts";
import { runSupervised, type Supervision } from "../../doors/supervise.ts";
import { enclosingRun } from "../../gate/environment.ts";
import { chosenSidecar, type SidecarAddress } from "../../gate/remote/address.ts";
import { superviseLocally } from "../../gate/supervisor.ts";
import { gateFlags } from "../gate-flags.ts";
import { policyPath, projectFolder } from "../places.ts";

interface SuperviseOptions {
  run?: string;
  policy: string;
  parent?: string;
  project?: string;
  lease?: number;
  agentTokenFile?: string;
}

type Footing = Pick<Supervision, "supervisor" | "env">;

const SHORTEST_LEASE = 100;

export async function supervise(commandLine: string[], options: SuperviseOptions, usage: Command): Promise<void> {
  const [command = "", ...args] = commandLine;
  const sidecar = chosenSidecar(gateFlags);
  const hasPolicy = usage.getOptionValueSource("policy") === "cli" || existsSync(options.policy);
  const { supervisor, env } = await (sidecar ? throughSidecar(sidecar, options) : locally(options, hasPolicy));
  try {
    process.exitCode = await runSupervised({ supervisor, command, args, env });
  } finally {
    await supervisor.close();
  }
}

async function locally(options: SuperviseOptions, hasPolicy: boolean): Promise<Footing> {
  const { run, lease } = options;
  if (run === undefined) throw badUsage("Name the run with --run. `gatelatch kill` takes that name.");
  if (options.agentTokenFile !== undefined)
    throw badUsage("--agent-token-file is for a sidecar. Name one with --gate.");
  if (lease !== undefined && lease < SHORTEST_LEASE) {
    throw badUsage(`A lease under ${SHORTEST_LEASE}ms would end between two heartbeats. Give a longer one.`);
  }
  const policy = hasPolicy
    ? { path: policyPath(options.policy), projects: [projectFolder(options.project)] }
    : undefined;
  const parent = options.parent ?? enclosingRun(run);
  return { supervisor: await superviseLocally({ run, parent, policy, lease }), env: {} };
}

async function throughSidecar(sidecar: SidecarAddress, options: SuperviseOptions): Promise<Footing> {
  if (options.lease !== undefined || options.parent !== undefined) {
    throw badUsage("Through a sidecar, a supervisor only renews its run. Leave out --lease and --parent.");
  }
  const { superviseRemotely } = await import("../../gate/remote/remote-supervisor.ts");
  const { agentEnvironment } = await import("../../gate/remote/agent-token.ts");
  const supervisor = await superviseRemotely(sidecar, options.run);
  return { supervisor, env: await agentEnvironment(sidecar, supervisor.run, options.agentTokenFile) };
}
