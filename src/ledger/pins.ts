import type { PinState } from "../base/pins.ts";
import { sha256 } from "./chain.ts";
import type { Pin, Tx, View } from "./tables.ts";

/** In place of a digest, for a caller that has told its tools and does not say which version it saw. */
export const AS_LAST_TOLD = "";

/** A tool as one connection knows it. */
export interface Listing {
  /** The ids of the server's pins and of the tool's. */
  server: string;
  pin: string;
  /** Null if the connection could not find the tool in the server's list. */
  listed: string | null;
}

export interface Standing {
  /** `unlisted` is a pinned tool whose present definition cannot be seen. */
  state: PinState | "unlisted";
  /** The definition that the call's arguments must fit, if there is one. */
  digest?: string | undefined;
}

export interface PinClaim extends Listing {
  standing: Standing;
}

export const pinId = (server: string, tool: string) => `${server}/${sha256(tool).slice(0, 32)}`;

export const definitionKey = (pin: string, digest: string) => `${pin}/${digest}`;

export const isSameStanding = (a: Standing, b: Standing) => a.state === b.state && a.digest === b.digest;

export const hasChanged = ({ offered }: Pin) => offered.some(({ reverted }) => !reverted);

/** It reads one row for a pinned tool, and writes none. */
export function standingOf(view: View, { server, pin: id, listed }: Listing): Standing {
  const pin = view.get("pin", id);
  const isComplete = () => view.get("server", server)?.complete;
  if (!pin) return { state: isComplete() ? "late" : "pinned" };
  const { digest } = pin.pinned;
  if (listed === AS_LAST_TOLD && hasChanged(pin)) return { state: "changed", digest };
  if (listed === digest || listed === AS_LAST_TOLD) return { state: pin.late ? "late" : "pinned", digest };
  if (listed === null) return { state: hasChanged(pin) ? "changed" : isComplete() ? "unlisted" : "pinned", digest };
  return pin.former.some((version) => version.digest === listed)
    ? { state: "pinned", digest: listed }
    : { state: "changed" };
}

export const digestsOf = (pin: Pin | undefined) =>
  pin ? [pin.pinned, ...pin.offered, ...pin.former].map(({ digest }) => digest) : [];

/** Stores a pin, or with none removes it, and drops the definitions that it no longer refers to. */
export function savePin(tx: Tx, server: string, id: string, pin: Pin | undefined): void {
  const kept = digestsOf(pin);
  for (const digest of digestsOf(tx.get("pin", id))) {
    if (!kept.includes(digest)) tx.remove("definition", definitionKey(id, digest));
  }
  if (pin) tx.put("pin", id, pin, server);
  else tx.remove("pin", id);
}

export function removeServer(tx: Tx, server: string): void {
  for (const { id } of tx.list("pin", server)) savePin(tx, server, id, undefined);
  tx.remove("server", server);
}
