import type { Pulse, Supervisor } from "../supervisor.ts";
import type { SidecarAddress } from "./address.ts";
import { Link, segment } from "./link.ts";
import { RunWatch } from "./run-watch.ts";

/**
 * Supervises the run of a supervisor's credential. That cannot make the run supervisor-only: the sidecar's policy or
 * an operator does, and each `Pulse` says whether one has.
 */
export async function superviseRemotely(address: SidecarAddress, name?: string): Promise<Supervisor> {
  const link = await Link.open(address);
  const { run, runId } = await link.post("/v1/join", { run: name });
  if (typeof run !== "string" || typeof runId !== "string") throw link.nonsense();
  let watch: RunWatch | undefined;
  return {
    run,
    async heartbeat() {
      const pulse = await link.post(`/v1/runs/${segment(run)}/heartbeat`);
      if (typeof pulse.state !== "string") throw link.nonsense();
      return pulse as unknown as Pulse;
    },
    async watchForStop() {
      watch ??= new RunWatch(link, async () => runId);
      await watch.ready;
      return watch.stop;
    },
    async close() {
      watch?.close();
      link.close();
    },
  };
}
