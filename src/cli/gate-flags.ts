import type { Command } from "commander";
import { GatelatchError } from "../base/errors.ts";
import type { SidecarOptions } from "../gate/remote/address.ts";

/** What `--gate` and `--token-file` said, for the one command that this process runs. */
export const gateFlags: SidecarOptions = {};

/** Lets a command work through a sidecar. `operate` and `withGate` do the rest. */
export function addGateFlags(command: Command): void {
  command
    .option("--gate <url>", "use this sidecar, and no local state: a URL or unix:PATH (default: $GATELATCH_URL)")
    .option("--token-file <file>", "the token for --gate (default: $GATELATCH_TOKEN or $GATELATCH_TOKEN_FILE)")
    .hook("preAction", () => {
      const named = ["policy", "project"].find((option) => command.getOptionValueSource(option) === "cli");
      chooseGate(command.opts<SidecarOptions>(), named);
    });
}

/** `local` names an option that was given and that only a local gate can obey. */
export function chooseGate({ gate, tokenFile }: SidecarOptions, local: string | undefined): void {
  Object.assign(gateFlags, { gate, tokenFile });
  if (local === undefined || !(gate ?? process.env.GATELATCH_URL)) return;
  const advice = gate ? `Leave out --${local} or --gate.` : `Leave out --${local}, or unset GATELATCH_URL.`;
  throw new GatelatchError("bad_usage", `A sidecar judges by its own ${local}, and would ignore this one. ${advice}`);
}
