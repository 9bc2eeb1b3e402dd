import type { DiskFacts, DiskNeeds } from "../../engine/paths/facts.ts";
import { gatherDisk, type SeenEntries } from "../disk.ts";

/**
 * Reads this machine's disk for calls that are judged at one stroke, and looks at each name once for all of them.
 * What it saw is forgotten before any more input is read, so no call is judged by a look that is older than the call.
 */
export function sharedDisk(stateFolder: string): (needs: DiskNeeds) => DiskFacts {
  let seen: SeenEntries | undefined;
  const forget = () => {
    seen = undefined;
  };
  return (needs) => {
    if (!seen) process.nextTick(forget);
    seen ??= new Map();
    return gatherDisk(needs, { stateFolder }, seen);
  };
}
