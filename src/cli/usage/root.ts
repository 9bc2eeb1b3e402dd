import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };

/** The program, with no commands yet. */
export function createRoot(): Command {
  return new Command("gatelatch")
    .description("A permission gate between AI agents and their tools.")
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => command.name() });
}
