import type { Outcome } from "../base/outcome.ts";
import { amend } from "./conversations.ts";
import type { Attempt, Tx, View } from "./tables.ts";

// A milestone is reached when the call that aims at it is reported to have succeeded, by whichever process.

const MAX_ATTEMPTS = 64;
const MAX_MILESTONES = 256;

const idOf = (run: string, seq: number) => `${run}/${seq}`;

export function openAttempt(tx: Tx, draft: Omit<Attempt, "id">): void {
  for (const { id } of tx.list("attempt", draft.run).slice(0, 1 - MAX_ATTEMPTS)) tx.remove("attempt", id);
  const attempt = { ...draft, id: idOf(draft.run, draft.seq) };
  tx.put("attempt", attempt.id, attempt, attempt.run);
  if (attempt.call !== undefined) markUnseen(tx, attempt);
}

export function hasAttempt(view: View, run: string, seq: number): boolean {
  return view.get("attempt", idOf(run, seq)) !== undefined;
}

/** The `seq` of the latest open attempt that was admitted under this name. */
export function findAttempt(view: View, run: string, call: string): number | undefined {
  return view.list("attempt", run).findLast((attempt) => attempt.call === call)?.seq;
}

export function concludeAttempts(tx: Tx, run: string, reports: readonly { seq: number; outcome: Outcome }[]): void {
  for (const { seq, outcome } of reports) {
    const attempt = tx.get("attempt", idOf(run, seq));
    if (attempt && outcome === "task") markUnseen(tx, attempt);
    else if (attempt) close(tx, attempt, outcome === "ok");
  }
}

function markUnseen(tx: Tx, { id, conversations, milestones }: Attempt): void {
  for (const conversation of conversations) {
    amend(tx, conversation, ({ unseen = [] }) => ({
      unseen: [
        ...unseen.filter(({ milestone }) => !milestones.includes(milestone)),
        ...milestones.map((milestone) => ({ milestone, attempt: id })),
      ].slice(-MAX_MILESTONES),
    }));
  }
}

function close(tx: Tx, { id, conversations, milestones }: Attempt, succeeded: boolean): void {
  tx.remove("attempt", id);
  for (const conversation of conversations) {
    amend(tx, conversation, ({ reached = [], unseen }) => ({
      reached: succeeded ? [...new Set([...reached, ...milestones])].slice(-MAX_MILESTONES) : reached,
      unseen: unseen?.filter(({ attempt }) => attempt !== id),
    }));
  }
}
