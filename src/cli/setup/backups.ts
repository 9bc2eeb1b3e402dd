import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../base/hosts.ts";
import { stateFolder } from "../../gate/home.ts";
import { readText, replaceFile } from "../../gate/text-file.ts";
import { sha256 } from "../../ledger/chain.ts";

/** What undoing needs to know of one file. Configs hold secrets, so these lie in the state folder, which no tool may read. */
export interface Backup {
  /** The file's real path. */
  path: string;
  /** The name by which its host knows it. */
  named: string;
  host: Host;
  /** Its text without Gatelatch. Absent if set-up made the file. */
  original?: string | undefined;
  /** A digest of the text that set-up last wrote. */
  written: string;
  /** The outermost folder that set-up made for it. */
  madeFolder?: string | undefined;
}

const folder = () => join(stateFolder(), "setup", "backups");
const placeOf = (path: string) => join(folder(), `${sha256(path).slice(0, 32)}.json`);

/** Undoing works without a backup too, so a damaged one counts as none. */
function read(place: string): Backup | undefined {
  try {
    return JSON.parse(readText(place) ?? "");
  } catch {
    return undefined;
  }
}

export function backupOf(path: string): Backup | undefined {
  return read(placeOf(path));
}

export function allBackups(): Backup[] {
  const names = existsSync(folder()) ? readdirSync(folder()) : [];
  return names.flatMap((name) => read(join(folder(), name)) ?? []);
}

export function saveBackup(backup: Backup): void {
  const place = placeOf(backup.path);
  replaceFile(place, JSON.stringify(backup), readText(place));
}

export function dropBackup(path: string): void {
  rmSync(placeOf(path), { force: true });
}
