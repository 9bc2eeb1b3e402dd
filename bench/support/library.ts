import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { CLI } from "./measure.ts";

/** The library as it is shipped. */
export const library: typeof import("../../src/doors/library/index.ts") = await import(
  pathToFileURL(join(CLI, "../lib/index.mjs")).href
);

/** A gate on the policy and the ledger that a command run in this folder would use. */
export const gateIn = (folder: string, run = "bench") =>
  library.openGate({ policy: "gatelatch.yaml", run, cwd: folder, home: join(folder, "state") });
