import type { Call } from "../../base/call.ts";
import { type Inspection, inspect, type Judgement } from "../../engine/inspect.ts";
import type { Sighting } from "../../engine/network/judge.ts";
import type { DiskFacts, DiskNeeds, Location } from "../../engine/paths/facts.ts";
import type { PathUse } from "../../engine/paths/judge.ts";
import type { Invocation } from "../../engine/shell/invocation.ts";
import type { Policy } from "../../policy/policy.ts";
import { gatherDisk, type SeenEntries } from "../disk.ts";

/** Stands for whatever public address a name has. It is only compared, never contacted. */
const SOME_PUBLIC_ADDRESS = "1.1.1.1";
const MAX_SEEN = 50_000;

/** What a call is judged against when nothing may be contacted. */
export interface World {
  readDisk(needs: DiskNeeds): DiskFacts | undefined;
  /** The addresses of names, in their canonical spelling. A name that is absent is taken to be public. */
  hosts?: ReadonlyMap<string, string[]> | undefined;
}

/** All that the checks found in a call. */
interface Found {
  paths: { use: PathUse; targets: readonly Location[] }[];
  destinations: Sighting[];
  unlisted: Invocation[];
}

export interface Examined extends Judgement, Found {
  inspection: Inspection;
}

/** This machine's disk, for judging many calls: each path is looked at once. */
export function thisDisk(stateFolder: string): World["readDisk"] {
  const seen: SeenEntries = new Map();
  return (needs) => {
    if (seen.size > MAX_SEEN) seen.clear();
    return gatherDisk(needs, { stateFolder }, seen);
  };
}

/** One call under one policy, in the engine's two steps. */
export class Examination {
  readonly inspection: Inspection;
  private readonly found: Found = { paths: [], destinations: [], unlisted: [] };

  constructor(policy: Policy, call: Call) {
    const { found } = this;
    this.inspection = inspect(policy, call, undefined, {
      path: (use, { targets, dismissed }) => dismissed || found.paths.push({ use, targets }),
      destination: (sighting) => found.destinations.push(sighting),
      unlisted: (command) => found.unlisted.push(command),
    });
  }

  finish(world: World): Examined {
    const { inspection, found } = this;
    const { disk, hosts } = inspection.needs;
    // What may be an ordinary word, such as the `Alice` of `host: Alice`, is taken for one.
    const isHost = (name: string) =>
      found.destinations.some(({ destination: { host, doubtful } }) => host?.name === name && !doubtful);
    const addressesOf = (name: string) => world.hosts?.get(name) ?? (isHost(name) ? [SOME_PUBLIC_ADDRESS] : []);
    const judgement = inspection.judge({
      disk: disk && world.readDisk(disk),
      hosts: hosts && Object.fromEntries(hosts.map((name) => [name, addressesOf(name)])),
    });
    return Object.assign(judgement, found, { inspection });
  }
}

export function examine(policy: Policy, call: Call, world: World): Examined {
  return new Examination(policy, call).finish(world);
}
