import type { Stats } from "node:fs";
import { GatelatchError } from "../../base/errors.ts";

/** A default import would be bundled as a copy of every member, which each hook would pay for. */
export const fs = process.getBuiltinModule("node:fs");

// What the place that holds a ledger must be like.

/** Linux's numbers for NFS, SMB, CIFS, SMB2 and AFS. */
const NETWORK_VOLUMES = [0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x5346414f];

export function unavailable(message: string): GatelatchError {
  return new GatelatchError("store_unavailable", message);
}

export function statOf(path: string): Stats | undefined {
  return fs.statSync(path, { throwIfNoEntry: false });
}

export function assertPrivate(path: string, stats: Stats | undefined): void {
  // Windows has no mode bits; there the profile folder's access list keeps other users out.
  if (!stats || !process.geteuid) return;
  if (stats.uid !== process.geteuid()) {
    throw unavailable(`${path} belongs to another user. Run as that user, or set GATELATCH_HOME to your own folder.`);
  }
  if (stats.mode & 0o022) {
    const mode = stats.isDirectory() ? 700 : 600;
    throw unavailable(
      `Other users can write ${path}. Run \`chmod ${mode}\` on it, then \`gatelatch verify\` to check the records.`,
    );
  }
}

/** One machine may use a network home safely, and nothing here can tell whether a second one does. */
export function warnIfShared(folder: string): void {
  if (!folder.startsWith("\\\\") && !NETWORK_VOLUMES.includes(fs.statfsSync(folder).type)) return;
  process.emitWarning(
    `${folder} is on network storage, where a second machine would damage the ledger and miss a kill. ` +
      "Set GATELATCH_HOME to a folder on a local disk.",
  );
}
