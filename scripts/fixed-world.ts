// A disk and a name table that are the same on every machine, for measurements.
import type { Facts, Needs } from "../src/engine/check.ts";
import { memoryDisk } from "../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../src/engine/paths/survey.ts";
import { compilePolicy } from "../src/policy/compile.ts";
import type { Policy } from "../src/policy/policy.ts";
import { readPolicy } from "../src/policy/read.ts";

export const WORKSPACE = "/home/user/project";
export const PUBLIC_ADDRESS = "93.184.215.14";

const disk = memoryDisk({
  files: [`${WORKSPACE}/src/index.ts`, `${WORKSPACE}/.env`, "/home/user/.ssh/id_ed25519", "/etc/hosts", "/tmp/"],
});

export async function compileObject(settings: object): Promise<Policy> {
  const text = JSON.stringify({ version: 1, ...settings });
  const source = { text, name: "gatelatch.yaml", folder: WORKSPACE, path: `${WORKSPACE}/gatelatch.yaml` };
  return compilePolicy(await readPolicy(source, () => source));
}

/** Every name resolves to `address`. */
export function gatherFixedFacts(needs: Needs, address = PUBLIC_ADDRESS): Facts {
  return {
    disk: needs.disk && surveyDisk(needs.disk, disk, [{ kind: "state", path: "~/.local/state/gatelatch" }]),
    hosts: needs.hosts && Object.fromEntries(needs.hosts.map((name) => [name, [address]])),
  };
}
