import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration, LONGEST_TIMER } from "../base/duration.ts";
import { GatelatchError, messageOf } from "../base/errors.ts";
import type { Pulse, Supervisor } from "../gate/supervisor.ts";
import { describeStop, warn } from "./mcp/notices.ts";
import { type Exit, type ProcessTree, type StopOptions, startTree } from "./process/tree.ts";

/** With the watcher's interval, this stays within the 250 ms that `kill` promises. */
const ON_STOP: StopOptions = { patience: 0, grace: 100 };
/** The run is still alive, so the agent may take a while to save its work. */
const ON_SIGNAL: StopOptions = { patience: 0, grace: 5000 };
const BEATS_IN_A_LEASE = 4;
/** Also how late an expiry that only a heartbeat reports can be noticed. */
const LONGEST_GAP = 5000;

export interface Supervision {
  supervisor: Supervisor;
  command: string;
  args: string[];
  /** Added to the agent's environment. */
  env: Record<string, string>;
}

/** Runs an agent for as long as its run lives, and keeps the run alive for as long as the agent does. Gives an exit code. */
export async function runSupervised({ supervisor, command, args, env }: Supervision): Promise<number> {
  const stop = await supervisor.watchForStop();
  const renewedAt = performance.now();
  const lease = leaseToStartWith(await supervisor.heartbeat());
  if (stop.aborted) throw notStarted(describeStop(stop.reason));

  let agent: ProcessTree | undefined;
  // First, so that no signal finds an agent and no handler.
  relaySignals(() => agent);
  agent = startTree(command, args, { stdio: "inherit", env: { ...env, GATELATCH_RUN: supervisor.run }, marked: true });

  const over = new AbortController();
  const stopped = new Promise<string>((resolve) => {
    stop.addEventListener("abort", () => resolve(describeStop(stop.reason)));
    void keepAlive(supervisor, { lease, renewedAt }, over.signal, resolve);
  });
  const cause = await Promise.race([agent.exited, stopped]);
  over.abort();
  if (typeof cause === "string") {
    await agent.stop(ON_STOP);
    warn(`${cause} The agent has been stopped.`);
    return 1;
  }
  if (cause.error) throw cause.error;
  return exitCodeOf(cause);
}

function isDead({ state }: Pulse): boolean {
  return state !== "live" && state !== "paused";
}

function notStarted(why: string | undefined): GatelatchError {
  const advice = "`gatelatch restart` gives a dead run's name to a new run.";
  return new GatelatchError("refused", `The agent was not started. ${why} ${advice}`);
}

function leaseToStartWith(pulse: Pulse): number {
  if (isDead(pulse)) throw notStarted(pulse.why);
  if (!pulse.supervised || pulse.lease === undefined) {
    throw new GatelatchError(
      "refused",
      `Run \`${pulse.run}\` would outlive its supervisor. Put \`run: { lease: 10s, renew: supervisor }\` in the sidecar's policy.`,
    );
  }
  if (pulse.why) warn(pulse.why);
  return pulse.lease;
}

/** Heartbeats until `over`. Calls `lose` if the run dies, or if a whole lease passes with none delivered. */
async function keepAlive(
  supervisor: Supervisor,
  { lease, renewedAt }: { lease: number; renewedAt: number },
  over: AbortSignal,
  lose: (why: string) => void,
): Promise<void> {
  let failure = "";
  const expireAfter = (sentAt: number) => {
    const why = () => `No heartbeat has got through for ${formatDuration(lease)}, the run's lease. ${failure}`.trim();
    return setTimeout(() => lose(why()), Math.min(sentAt + lease - performance.now(), LONGEST_TIMER)).unref();
  };
  let expiry = expireAfter(renewedAt);
  for (;;) {
    await sleep(Math.min(lease / BEATS_IN_A_LEASE, LONGEST_GAP), undefined, { signal: over }).catch(() => {});
    if (over.aborted) return clearTimeout(expiry);
    // The lease is counted from the sending, so that it never ends later here than in the ledger.
    const sentAt = performance.now();
    try {
      const pulse = await supervisor.heartbeat();
      if (isDead(pulse)) lose(pulse.why ?? "The run has ended.");
      lease = pulse.lease ?? lease;
      failure = "";
      clearTimeout(expiry);
      expiry = expireAfter(sentAt);
    } catch (error) {
      failure = messageOf(error);
    }
  }
}

function relaySignals(agent: () => ProcessTree | undefined): void {
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => void agent()?.stop(ON_SIGNAL));
  for (const signal of ["SIGINT", "SIGQUIT"] as const) process.on(signal, () => agent()?.interrupt(signal));
}

/** As a shell gives it. */
function exitCodeOf({ code, signal }: Exit): number {
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}
