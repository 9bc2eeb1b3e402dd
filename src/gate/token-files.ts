import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

// An agent that reads an operator's token can approve its own calls, so every file that was given one is off limits.
// The list is a plain file because `check` must respect it too, and opens no ledger. A NUL ends each path.

const listIn = (stateFolder: string) => join(stateFolder, "token-files");

export function rememberTokenFile(stateFolder: string, path: string): void {
  if (issuedTokenFiles(stateFolder).includes(path)) return;
  mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
  appendFileSync(listIn(stateFolder), `${path}\0`, { mode: 0o600 });
}

export function issuedTokenFiles(stateFolder: string): string[] {
  const list = listIn(stateFolder);
  return existsSync(list) ? readFileSync(list, "utf8").split("\0").slice(0, -1) : [];
}
