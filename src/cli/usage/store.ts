import { type Command, Option } from "commander";
import { jsonOption } from "../options.ts";
import { lazy } from "./lazy.ts";

const PLACE = "a folder, a postgres:// URL, or env:NAME for one that a variable holds";

const withFaultsOption = () => new Option("--with-faults", "go on even if `verify` finds faults");

export function addStore(program: Command): void {
  const load = () => import("../commands/store.ts");
  const store = program
    .command("store")
    .description("back up, restore or move the ledger")
    // A mistyped command or option is quoted back, and may hold a password.
    .configureOutput({ outputError: (text, write) => write(text.replace(/:\/\/.*/g, "://…'")) });
  store
    .command("backup")
    .description("write the whole ledger to a new private file, while it is in use")
    .argument("<file>", "the new backup")
    .addOption(jsonOption())
    .action(lazy(load, "backup"));
  store
    .command("restore")
    .description("fill an empty store from a backup, paused and with no approvals")
    .argument("<file>", "a file from `store backup`")
    .option("--to <place>", `${PLACE} (default: $GATELATCH_STORE, or the state folder)`)
    .option("--trust-runs", "pause only the gate, so that `resume --all` frees runs killed since the backup too")
    .addOption(withFaultsOption())
    .addOption(jsonOption())
    .action(lazy(load, "restore"));
  store
    .command("copy")
    .description("move the ledger to an empty store, and close it here for good")
    .argument("<place>", PLACE)
    .addOption(withFaultsOption())
    .addOption(jsonOption())
    .action(lazy(load, "copy"));
  store
    .command("cancel")
    .description("open the ledger again after a `store copy` that was interrupted")
    .action(lazy(load, "cancel"));
}
