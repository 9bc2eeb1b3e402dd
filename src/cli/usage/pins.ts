import type { Command } from "commander";
import { addGateFlags } from "../gate-flags.ts";
import { jsonOption } from "../options.ts";
import { lazy } from "./lazy.ts";

const SERVER = "a server's name or id, or the run of one that has no name";

export function addPins(program: Command): void {
  const load = () => import("../commands/pins.ts");
  const pins = program.command("pins").description("show pinned tools, and read and accept changes to them");
  pins
    .command("list", { isDefault: true })
    .description("list pinned servers, with the changes that wait (the default)")
    .argument("[server]", `list every tool of one: ${SERVER}`)
    .addOption(jsonOption())
    .action(lazy(load, "list"));
  pins
    .command("diff")
    .description("show what has changed")
    .argument("[server]", SERVER)
    .argument("[tool]", "only this tool")
    .addOption(jsonOption())
    .action(lazy(load, "diff"));
  pins
    .command("accept")
    .description("pin the changed and new definitions that you have read")
    .argument("<server>", SERVER)
    .argument("[tool]", "only this tool")
    .option(
      "--digest <digest>",
      "what `pins` printed with the change; without it, the change is shown and you are asked",
    )
    .action(lazy(load, "accept"));
  pins
    .command("forget")
    .description("drop a server's pins, so that whatever it lists next is trusted unread")
    .argument("<server>", SERVER)
    .argument("[tool]", "only this tool, which then counts as new")
    .action(lazy(load, "forget"));
  for (const command of pins.commands) addGateFlags(command);
}
