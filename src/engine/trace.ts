import type { Sighting } from "./network/judge.ts";
import type { PathFacts } from "./paths/facts.ts";
import type { PathUse } from "./paths/judge.ts";
import type { Invocation } from "./shell/invocation.ts";

/** Hears what the checks find in a call, for code that writes rules. It has no say in the verdict. */
export interface Trace {
  destination?(sighting: Sighting): void;
  path?(use: PathUse, found: PathFacts): void;
  /** A command that no entry of the policy covers. */
  unlisted?(command: Invocation): void;
}
