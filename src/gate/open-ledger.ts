import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GatelatchError, messageOf } from "../base/errors.ts";
import { sha256 } from "../ledger/chain.ts";
import { isPostgres, Ledger, showPlace } from "../ledger/ledger.ts";
import { storePlace } from "./home.ts";

const markerOf = (home: string, url: string) => join(home, `postgres-${sha256(showPlace(url)).slice(0, 16)}.marker`);

/** Whether `openLedger` would make a new one. One that has been lost is refused instead. */
export async function isFirstStart(home: string): Promise<boolean> {
  const place = storePlace(home);
  if (isPostgres(place) && existsSync(markerOf(home, place))) return false;
  return !(await (await import("../ledger/places.ts")).holdsLedger(place));
}

/** Opens the ledger that this machine uses. Its state folder notes a database's ledger, to tell a lost one from a first start. */
export async function openLedger(home: string, clock?: () => number): Promise<Ledger> {
  const place = storePlace(home);
  if (!isPostgres(place)) return Ledger.open(place, clock);
  const marker = markerOf(home, place);
  const seen = (existsSync(marker) && readFileSync(marker, "utf8").trim()) || undefined;
  if (seen) return Ledger.open(place, clock, seen).catch((error) => Promise.reject(withWayOut(error, marker)));
  const ledger = await Ledger.open(place, clock);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    writeFileSync(marker, `${ledger.id}\n`, { mode: 0o600 });
  } catch {
    // A container may have nowhere to write. It is then a new machine each time it starts.
  }
  return ledger;
}

function withWayOut(error: unknown, marker: string): unknown {
  if (!messageOf(error).includes("to start afresh")) return error;
  return new GatelatchError("store_unavailable", `${messageOf(error)} To start afresh in this one, delete ${marker}.`);
}
