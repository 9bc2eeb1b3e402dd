import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { linkCode, newSecret, sign } from "./sessions.ts";

// How `gatelatch console` finds a console that is running: each leaves its address and key in the state folder.

export interface Listing {
  url: string;
  key: string;
}

const PATIENCE = 2000;

const folderIn = (home: string) => join(home, "consoles");

/** Returns the way to take the listing down. */
export function list(home: string, listing: Listing): () => void {
  const path = join(folderIn(home), `${process.pid}.json`);
  mkdirSync(folderIn(home), { recursive: true, mode: 0o700 });
  writeFileSync(path, JSON.stringify(listing), { mode: 0o600 });
  return () => rmSync(path, { force: true });
}

export async function findRunning(home: string): Promise<Listing | undefined> {
  mkdirSync(folderIn(home), { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folderIn(home)).filter((file) => /^\d+\.json$/.test(file))) {
    const path = join(folderIn(home), name);
    if (!isAlive(Number.parseInt(name, 10))) rmSync(path, { force: true });
    else {
      const listing = await confirm(path).catch(() => undefined);
      if (listing) return listing;
    }
  }
  return undefined;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Another program may have the port by now, and must not be the page that the operator is sent to. */
async function confirm(path: string): Promise<Listing | undefined> {
  const listing: Listing = JSON.parse(readFileSync(path, "utf8"));
  const challenge = newSecret();
  const response = await fetch(`${listing.url}/console/api/prove`, {
    method: "POST",
    body: JSON.stringify({ challenge }),
    redirect: "error",
    signal: AbortSignal.timeout(PATIENCE),
  });
  const { proof } = (await response.json()) as { proof?: string };
  return proof === sign(listing.key, "proof", challenge) ? listing : undefined;
}

/** The code is in the fragment, which a browser sends to no server and in no Referer. */
export const signInLink = ({ url, key }: Listing): string => `${url}/console/#link=${linkCode(key, Date.now())}`;

/** A page that leads to the link. Given the link itself, a browser would show it to every user who runs `ps`. */
export function writeLauncher(home: string, link: string): string {
  const path = join(folderIn(home), "open.html");
  writeFileSync(path, `<!doctype html><meta http-equiv="refresh" content="0;url=${link}">`, { mode: 0o600 });
  return path;
}
