import type { Decision } from "../base/decision.ts";
import { anySignal } from "./any-signal.ts";
import type { AdmitOptions } from "./run-gate.ts";

export interface HoldTerms {
  /** On the clock of `performance.now`. */
  until: number;
  signal: AbortSignal;
}

/**
 * Tells the caller that its call starts to wait for a person, unless it or the policy allows no wait.
 * A call whose context has changed comes back at once, since the agent may no longer want it.
 */
export function beginHold(
  decision: Decision,
  policyWait: number,
  options: AdmitOptions,
  closing: AbortSignal,
): HoldTerms | undefined {
  const wait = Math.min(policyWait, options.wait ?? policyWait);
  if (wait <= 0 || decision.violations.some(({ code }) => code === "context_changed")) return undefined;
  const signals = [closing, options.signal, options.onHold?.(decision)];
  return {
    until: performance.now() + wait,
    signal: anySignal(signals.filter((signal) => signal !== undefined)),
  };
}
