import { LONGEST_TIMER } from "../base/duration.ts";
import { lapseOf } from "../ledger/credentials.ts";
import { coveringGrant, isOpen } from "../ledger/requests.ts";
import { clipperOf, lineageOf, obstacleOf } from "../ledger/standing.ts";
import type { View } from "../ledger/tables.ts";
import type { Binding } from "./binding.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import type { Level } from "./judged-call.ts";

/** Time alone can end a request, a run or a credential, and changes no row in doing so. */
const EXPIRY_LOOK = 500;

export interface Hold {
  request: string;
  /** The caller's credential, if it needed one. */
  credential?: string | undefined;
  /** The policies under which the call asked. */
  levels: readonly Level[];
  /** Milliseconds. */
  wait: number;
  signal: AbortSignal;
}

/** Waits until the call is worth judging again (true), or until the wait is over or abandoned (false). */
export function waitForChange(
  keeper: Gatekeeper,
  binding: Binding,
  { request, credential, levels, wait, signal }: Hold,
): Promise<boolean> {
  if (signal.aborted) return Promise.resolve(false);
  const prospect = () =>
    keeper.ledger.read((view, now) => prospectOf(view, request, credential, now)).catch(() => "changed" as const);
  return new Promise((resolve) => {
    const finish = (again: boolean) => {
      stopListening();
      clearTimeout(timer);
      signal.removeEventListener("abort", abandon);
      resolve(again && !signal.aborted);
    };
    const abandon = () => finish(false);
    let readAt = 0;
    const stopListening = keeper.watcher.listen(async (changed) => {
      if (changed || performance.now() - readAt >= EXPIRY_LOOK) {
        readAt = performance.now();
        const state = await prospect();
        if (state !== "waiting") return finish(state === "changed");
      }
      // An editor's save can pass through a broken state, which is no reason to end the wait.
      const current = await binding.current();
      if (current !== levels && current.every(({ loaded }) => !loaded.error)) finish(true);
    });
    // One last look, so that an answer given in time is never missed.
    const timer = setTimeout(async () => finish((await prospect()) === "changed"), Math.min(wait, LONGEST_TIMER));
    signal.addEventListener("abort", abandon);
  });
}

function prospectOf(
  view: View,
  id: string,
  credential: string | undefined,
  now: number,
): "waiting" | "changed" | "expired" {
  if (credential !== undefined && lapseOf(view, credential, now)) return "changed";
  const request = view.get("request", id);
  if (request?.state !== "pending") return "changed";
  const lineage = lineageOf(view, request.run);
  if (obstacleOf(view, lineage, now) || clipperOf(lineage, request.server, request.tool)) return "changed";
  if (coveringGrant(view, request, now)) return "changed";
  return isOpen(request, now) ? "waiting" : "expired";
}
