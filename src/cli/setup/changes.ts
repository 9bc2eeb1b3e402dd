import { existsSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Host } from "../../base/hosts.ts";
import { HOOK_HOSTS, HOSTS } from "../../base/hosts.ts";
import { stateFolder, storeFile, unsavedStore } from "../../gate/home.ts";
import { readText, replaceFile } from "../../gate/text-file.ts";
import { sha256 } from "../../ledger/chain.ts";
import { allBackups, type Backup, backupOf, dropBackup, saveBackup } from "./backups.ts";
import type { Config } from "./config/config.ts";
import { parseConfig, realPlace } from "./config/file.ts";
import { diffLines, discreet } from "./diff.ts";
import { removeHook } from "./hooks.ts";
import type { Place } from "./places.ts";
import { unwrapServers } from "./wrap.ts";

/** What set-up would do to one file. */
export interface Change {
  path: string;
  /** Completes "FILE: …". */
  summary: string;
  diff(): string[];
  write(): void;
}

/** A host's config as it was read, and as it would be written. */
export class Draft {
  readonly place: Place;
  /** Where a link leads. The link itself stays. */
  readonly path: string;
  readonly text: string | undefined;
  readonly before: Config;
  after: Config;
  private readonly backup: Backup | undefined;

  constructor(place: Place) {
    this.place = place;
    this.path = realPlace(place.path);
    this.text = readText(this.path);
    this.before = this.after = parseConfig(place.path, this.text);
    this.backup = backupOf(this.path);
  }

  wired(): Change | undefined {
    if (this.after.text === this.before.text) return undefined;
    const { path, place } = this;
    const original = this.without(HOSTS);
    return this.changeTo(this.after.text, () => {
      const madeFolder = outermostMissing(dirname(path)) ?? madeEarlier(dirname(path));
      saveBackup({ path, named: place.path, host: place.host, original, written: sha256(this.after.text), madeFolder });
      replaceFile(path, this.after.text, this.text);
    });
  }

  unwired(hosts: readonly Host[]): Change | undefined {
    const { path, backup } = this;
    const text = this.without(hosts);
    if (text === this.text) return undefined;
    const isLast = text === this.without(HOSTS);
    return this.changeTo(text, () => {
      replaceFile(path, text, this.text);
      if (isLast) dropBackup(path);
      if (text === undefined && backup?.madeFolder) removeEmpty(dirname(path), backup.madeFolder);
    });
  }

  /** The file's text without these hosts' lines. Nothing if set-up made the file and it would hold nothing. */
  private without(hosts: readonly Host[]): string | undefined {
    const { backup, before, place } = this;
    const original = backup && parseConfig(place.path, backup.original);
    const strip = (chosen: readonly Host[]) =>
      HOOK_HOSTS.filter((host) => chosen.includes(host)).reduce(
        (config, host) => removeHook(config, host, original),
        unwrapServers(before, chosen, original),
      ).text;
    const stripped = strip(hosts);
    if (stripped === before.text) return this.text;
    if (!backup || stripped !== strip(HOSTS)) return stripped;
    const isUntouched = sha256(before.text) === backup.written;
    return isUntouched || (/^\s*\{\s*\}\s*$/.test(stripped) && backup.original === undefined)
      ? backup.original
      : stripped;
  }

  private changeTo(text: string | undefined, write: () => void): Change {
    const { path } = this.place;
    const shown = (content: string | undefined) => (content ? discreet(parseConfig(path, content)) : "");
    const verb = this.text === undefined ? "new file" : text === undefined ? "removed" : "edited";
    const summary =
      realPlace(dirname(path)) === dirname(this.path) ? verb : `${verb}, through its link to ${this.path}`;
    return { path, summary, diff: () => diffLines(shown(this.text), shown(text)), write };
  }
}

/** A change to one of Gatelatch's own files, which needs no backup. */
export function ownChange(path: string, before: string | undefined, after: string): Change | undefined {
  if (before === after) return undefined;
  return {
    path,
    summary: before === undefined ? "new file" : "edited",
    diff: () => diffLines(before ?? "", after),
    write: () => replaceFile(realPlace(path), after, before),
  };
}

/** Saves the database's URL for the hosts. It may hold a password, so it is not shown. */
export function storeChanges(): Change[] {
  const [url, path] = [unsavedStore(), storeFile(stateFolder())];
  if (url === undefined) return [];
  const before = readText(path);
  const summary = "names the database, since hosts do not pass GATELATCH_STORE on";
  return [{ path, summary, diff: () => [], write: () => replaceFile(path, `${url}\n`, before) }];
}

function outermostMissing(folder: string): string | undefined {
  return existsSync(folder) ? undefined : (outermostMissing(dirname(folder)) ?? folder);
}

function madeEarlier(folder: string): string | undefined {
  return allBackups().find(({ path }) => dirname(path) === folder)?.madeFolder;
}

function removeEmpty(folder: string, outermost: string): void {
  try {
    for (let each = folder; each.startsWith(outermost); each = dirname(each)) rmdirSync(each);
  } catch {
    // The host has put something there since.
  }
}
