import { type Handling, handlingOf } from "../policy/handling.ts";
import type { Level } from "./judged-call.ts";
import type { GateHandling } from "./run-gate.ts";

const CAUTIOUS: Handling = { mask: true, unmasked: [] };

/** `heir` is a descendant's, which can neither unmask more nor put another observer in its ancestor's place. */
export function stricterHandling(heir: Handling, ancestor: Handling): Handling {
  if (heir === ancestor) return heir;
  const observe = ancestor.observe ?? heir.observe;
  if (!heir.mask || !ancestor.mask) return { ...(heir.mask ? heir : ancestor), observe };
  return { mask: true, unmasked: heir.unmasked.filter((name) => ancestor.unmasked.includes(name)), observe };
}

/** A policy that cannot be read is taken to pin. */
export const isPinning = ({ loaded }: Level): boolean =>
  Boolean(loaded.error || loaded.policy.data.pins.value === "on");

export function handlingUnder(levels: readonly Level[], server: string | undefined, tool: string): GateHandling {
  let strictest: Handling | undefined;
  for (const { loaded } of levels) {
    const handling = loaded.error ? CAUTIOUS : handlingOf(loaded.policy, server, tool);
    strictest = strictest ? stricterHandling(strictest, handling) : handling;
  }
  const { mask, unmasked, observe } = strictest ?? CAUTIOUS;
  return { mask, unmasked, observe, pins: levels.length === 0 || levels.some(isPinning) };
}
