import type { Observer } from "./data.ts";
import type { Policy } from "./policy.ts";

/** What a door must do around a call of a tool. */
export interface Handling {
  /** Whether secrets in its result are masked. */
  mask: boolean;
  /** The result's fields, by name, that are left as they are. */
  unmasked: readonly string[];
  /** The tool that gives its context. */
  observe?: Observer | undefined;
}

/** Whether a tool may be called for context, which happens several times a call and with nobody asked. */
export function canObserve(policy: Policy, server: string | undefined, tool: string): boolean {
  const { action, readonly, handling } = policy.toolRule(server, tool);
  return action.value === "allow" && readonly && handling.observe === undefined;
}

/** One look-up in a map, which gives the same object each time. */
export function handlingOf(policy: Policy, server: string | undefined, tool: string): Handling {
  return policy.toolRule(server, tool).handling;
}
