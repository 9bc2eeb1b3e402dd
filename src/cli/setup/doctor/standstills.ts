import { GatelatchError } from "../../../base/errors.ts";
import type { Host } from "../../../base/hosts.ts";
import { stateFolder } from "../../../gate/home.ts";
import { isFirstStart } from "../../../gate/open-ledger.ts";
import { operate } from "../../operate.ts";

/** For each host, what in the real ledger stops all of its calls. Probes use a ledger of their own, and cannot tell. */
export async function standstills(): Promise<(host: Host) => string | undefined> {
  try {
    if (await isFirstStart(stateFolder())) return () => undefined;
    const [runs, allPaused] = await operate((operator) => Promise.all([operator.status(), operator.allPaused()]));
    return (host) => {
      if (allPaused) return "Everything is paused. Run `gatelatch resume --all`.";
      const state = runs.find(({ run }) => run === host)?.state ?? "live";
      if (state === "live") return undefined;
      return `The host's run is ${state}. Run \`gatelatch ${state === "paused" ? "resume" : "restart"} ${host}\`.`;
    };
  } catch (error) {
    if (error instanceof GatelatchError) return () => error.message;
    throw error;
  }
}
