import { GatelatchError } from "../base/errors.ts";
import { gistOf } from "../base/json/leaves.ts";
import { gateRow } from "../ledger/chain.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { currentRuns, describeRequest, isWaiting, type PendingRequest, statusOf } from "../ledger/overview.ts";
import type { View } from "../ledger/tables.ts";

type Summary = Pick<PendingRequest, "id" | "run" | "tool" | "server" | "expiresAt"> & { gist: string };

/** What waits for a person, and how every run stands, cheaply enough to be read on every change. */
export class Inbox {
  private readonly ledger: Ledger;
  /** A whole call can be large, so each is read once. */
  private summaries = new Map<string, Summary>();

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  overview() {
    return this.ledger.read((view, now) => {
      const waiting = view.list("request").filter((request) => isWaiting(view, request, now));
      this.summaries = new Map(
        waiting.map((request) => [
          request.id,
          this.summaries.get(request.id) ?? summarise(describeRequest(view, request, now)),
        ]),
      );
      return {
        now,
        allPaused: gateRow(view).paused !== undefined,
        requests: [...this.summaries.values()],
        runs: currentRuns(view).map((run) => statusOf(view, run, now)),
      };
    });
  }

  request(id: string): Promise<PendingRequest> {
    return this.ledger.read((view, now) => describeRequest(view, waitingRequest(view, id, now), now));
  }
}

export function waitingRequest(view: View, id: string, now: number) {
  const request = view.get("request", id);
  if (request && isWaiting(view, request, now)) return request;
  throw new GatelatchError("not_found", "This request is no longer waiting.");
}

function summarise({ id, run, tool, server, expiresAt, args, violations }: PendingRequest): Summary {
  return { id, run, tool, server, expiresAt, gist: gistOf(args, violations) };
}
