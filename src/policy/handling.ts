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

/** One look-up in a map, which gives the same object each time. */
export function handlingOf(policy: Policy, server: string | undefined, tool: string): Handling {
  return policy.toolRule(server, tool).handling;
}
