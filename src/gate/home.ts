import { homedir, userInfo } from "node:os";
import { join, resolve } from "node:path";
import { GatelatchError } from "../base/errors.ts";

/**
 * Where the ledger lives. `XDG_STATE_HOME` is not consulted: editors start servers without it, so a proxy and the
 * operator's terminal would use two ledgers, and `kill` would miss.
 */
export function stateFolder(): string {
  const { GATELATCH_HOME, GATELATCH_STORE, LOCALAPPDATA } = process.env;
  if (GATELATCH_STORE) {
    throw new GatelatchError(
      "bad_usage",
      "GATELATCH_STORE is set, and this Gatelatch keeps state in SQLite only. Unset it.",
    );
  }
  // A host's JSON config passes `~` on unexpanded.
  if (GATELATCH_HOME) return resolve(GATELATCH_HOME.replace(/^~(?=$|[/\\])/, homedir));
  if (process.platform === "win32") return join(LOCALAPPDATA ?? join(homedir(), "AppData", "Local"), "gatelatch");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "gatelatch");
  return join(homedir(), ".local", "state", "gatelatch");
}

/** Expands a leading `~/`, as a shell would have. */
export function withHome(text: string): string {
  return text.replace(/^~(?=[/\\])/, homedir);
}

/** Who records name for what this process does. */
export function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under a number that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
