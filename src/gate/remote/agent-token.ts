import { GatelatchError } from "../../base/errors.ts";
import { chosenSidecar, type SidecarAddress } from "./address.ts";
import { Link } from "./link.ts";
import { Rebuff } from "./replies.ts";

/** What tells a supervised agent where the sidecar is, and which token is its own. */
export async function agentEnvironment(
  { url, socket }: SidecarAddress,
  run: string,
  tokenFile: string | undefined,
): Promise<Record<string, string>> {
  const gate = socket === undefined ? url.href : `unix:${socket}`;
  if (tokenFile === undefined) return { GATELATCH_URL: gate };
  const address = chosenSidecar({ gate, tokenFile }) as SidecarAddress;
  if (!(await isWorkloadOf(run, address))) {
    throw new GatelatchError(
      "refused",
      `The agent's token must be a workload's for run \`${run}\`. \`gatelatch credential issue --role workload\` makes one.`,
    );
  }
  return { GATELATCH_URL: gate, GATELATCH_TOKEN_FILE: address.tokenFiles[0] as string };
}

/** With another role the agent could keep itself alive or approve its own calls. With another run it would be unsupervised. */
async function isWorkloadOf(run: string, address: SidecarAddress): Promise<boolean> {
  const link = await Link.open(address);
  try {
    // An operator cannot join, and a supervisor cannot check.
    const joined = await link.post("/v1/join");
    await link.post("/v1/check", { tool: "supervise", args: {} });
    return joined.run === run;
  } catch (error) {
    if (error instanceof Rebuff && error.status === 403) return false;
    throw error;
  } finally {
    link.close();
  }
}
