import type { Echo } from "../base/call.ts";
import type { Finding } from "../base/decision.ts";
import type { Credit } from "./continuations.ts";
import { answersAll, forgetRequests } from "./requests.ts";
import { hasExpired, steadyAt } from "./steady.ts";
import type { Passage, Tx } from "./tables.ts";

// A host may show one call to several hooks. The first spends the approval and the budget, and each other may follow
// it once. Every hook sees every execution, so a second execution always finds its passage used and pays again.

const LIFETIME = 60_000;
const MAX_WITNESSES = 4;

export function openPassage(tx: Tx, run: string, seq: number, credit: Credit, echo: Echo, now: number): void {
  const id = `${run}/${seq}`;
  const { fingerprint, asks } = credit;
  forgetRequests(tx, run, now);
  const witnesses = [echo.witness];
  tx.put(
    "passage",
    id,
    { id, run, seq, fingerprint, asks, witnesses, call: echo.call, expiresAt: now + LIFETIME, steady: steadyAt(now) },
    run,
  );
}

export function findPassage(
  tx: Tx,
  run: string,
  { witness, call }: Echo,
  judged: { fingerprint: string; asks: readonly Finding[] },
  now: number,
): Passage | undefined {
  return tx
    .list("passage", run)
    .findLast(
      (passage) =>
        !hasExpired(passage, now) &&
        passage.fingerprint === judged.fingerprint &&
        passage.witnesses.length < MAX_WITNESSES &&
        !passage.witnesses.includes(witness) &&
        (call === undefined || passage.call === undefined || call === passage.call) &&
        answersAll(passage.asks, judged.asks),
    );
}

export function usePassage(tx: Tx, passage: Passage, { witness }: Echo): void {
  tx.put("passage", passage.id, { ...passage, witnesses: [...passage.witnesses, witness] }, passage.run);
  tx.sync();
}
