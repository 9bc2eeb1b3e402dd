import type { Finding } from "../base/decision.ts";
import { sha256 } from "./chain.ts";
import { answersAll, forgetRequests } from "./requests.ts";
import { hasExpired } from "./steady.ts";
import type { Continuation, Tx, View } from "./tables.ts";

// A server may answer a call by asking for input, and the client then sends the call again. That retry is judged in
// full, but it must not need a second approval or pay twice. So it gets one pass, tied to what the server asked.

const MAX_ROUNDS = 16;

/** What the first leg of a call used up, and so what a later leg need not. */
export type Credit = Pick<Continuation, "fingerprint" | "asks" | "round" | "expiresAt" | "steady">;

export function openContinuation(tx: Tx, run: string, seq: number, credit: Credit, token: string, now: number): void {
  const id = `${run}/${seq}`;
  if (credit.round >= MAX_ROUNDS || tx.get("continuation", id)) return;
  forgetRequests(tx, run, now);
  // A server may put anything in its state, its own credentials included.
  tx.put("continuation", id, { ...credit, id, run, seq, token: sha256(token), used: false }, run);
}

export function findContinuation(
  view: View,
  run: string,
  retry: { fingerprint: string; token: string; asks: readonly Finding[] },
  now: number,
): Continuation | undefined {
  const digest = sha256(retry.token);
  return view
    .list("continuation", run)
    .filter((continuation) => !hasExpired(continuation, now))
    .find(
      ({ used, fingerprint, token, asks }) =>
        !used && fingerprint === retry.fingerprint && token === digest && answersAll(asks, retry.asks),
    );
}

export function useContinuation(tx: Tx, continuation: Continuation): void {
  tx.put("continuation", continuation.id, { ...continuation, used: true }, continuation.run);
  tx.sync();
}
