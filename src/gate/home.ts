import { existsSync, readFileSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join, resolve } from "node:path";
import { badUsage } from "../base/errors.ts";
import { isPostgres } from "../ledger/ledger.ts";

/**
 * Where this machine's state lives. `XDG_STATE_HOME` is not consulted: editors start servers without it, so a proxy and the
 * operator's terminal would use two ledgers, and `kill` would miss.
 */
export function stateFolder(): string {
  const { GATELATCH_HOME, LOCALAPPDATA } = process.env;
  // A host's JSON config passes `~` on unexpanded.
  if (GATELATCH_HOME) return resolve(GATELATCH_HOME.replace(/^~(?=$|[/\\])/, homedir));
  if (process.platform === "win32") return join(LOCALAPPDATA ?? join(homedir(), "AppData", "Local"), "gatelatch");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "gatelatch");
  return join(homedir(), ".local", "state", "gatelatch");
}

/** Holds a database's URL for the processes that editors start, which are not given the user's environment. */
export const storeFile = (home: string): string => join(home, "store.url");

function savedStore(home: string): string | undefined {
  return existsSync(storeFile(home)) ? readFileSync(storeFile(home), "utf8").trim() : undefined;
}

/** Where the ledger lives: a database's URL, which may hold a password, or else the state folder. */
export function storePlace(home = stateFolder()): string {
  const given = process.env.GATELATCH_STORE?.trim();
  const url = given || savedStore(home);
  if (url === undefined || isPostgres(url)) return url ?? home;
  const [source, remedy] = given ? ["GATELATCH_STORE", "unset"] : [storeFile(home), "delete"];
  throw badUsage(`${source} must hold a \`postgres://\` URL. Correct it, or ${remedy} it to use SQLite.`);
}

/** The database that this process uses, if one that an editor starts would not. */
export function unsavedStore(home = stateFolder()): string | undefined {
  const place = storePlace(home);
  return place === home || place === savedStore(home) ? undefined : place;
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
