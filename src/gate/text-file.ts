import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";

// Errors here complete "Left FILE alone: …".

const MAX_BYTES = 64 << 20;

/** The file's text with its byte-order mark, or nothing if there is no file. */
export function readText(path: string): string | undefined {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES >> 20} MiB`);
  const bytes = fs.readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error("it is not UTF-8 text; save it as UTF-8");
  }
}

/** Replacing a file needs no right to write it, so its owner's wish is checked here. */
export function isReadOnly(path: string): boolean {
  return ((fs.statSync(path, { throwIfNoEntry: false })?.mode ?? 0o200) & 0o222) === 0;
}

/** Replaces a file in one step, keeping its mode and owner, unless it no longer holds `expected`. A new one is private. */
export function replaceFile(path: string, text: string | undefined, expected: string | undefined): void {
  const assertUnchanged = () => {
    if (readText(path) !== expected) throw new Error("it has changed since it was read; run this again");
  };
  if (text === undefined) {
    assertUnchanged();
    fs.rmSync(path);
    return;
  }
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  const draft = join(dirname(path), `.gatelatch-${randomUUID()}.tmp`);
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(draft, text, { flag: "wx", mode: 0o600, flush: true });
    if (stats) {
      const made = fs.statSync(draft);
      if (made.uid !== stats.uid || made.gid !== stats.gid) fs.chownSync(draft, stats.uid, stats.gid);
      fs.chmodSync(draft, stats.mode & 0o7777);
    }
    assertUnchanged();
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
