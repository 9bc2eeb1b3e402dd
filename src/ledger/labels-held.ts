import type { EarlierCall } from "../base/conversation.ts";
import { earlierCallOf, rootOf, sessionOf } from "./conversations.ts";
import { namedConversation } from "./handovers.ts";
import { currentRuns } from "./overview.ts";
import { lineageOf, topOf } from "./standing.ts";
import type { Run, Source, View } from "./tables.ts";

/** A service may hold thousands of conversations in one run. */
const LATEST = 3;

export interface HeldLabels {
  /** The run's id. */
  run: string;
  /** For each of its latest conversations that hold a label, the calls that brought them in. */
  conversations: EarlierCall[][];
  older: number;
}

const keyOf = (sources: Source[]) => sources.map(({ run, seq, label }) => `${run} ${seq} ${label}`).join();

/** What each run's conversations have taken in. Runs that hold nothing are left out. */
export function labelsHeld(view: View): HeldLabels[] {
  const labelled = view.list("conversation").flatMap(({ sources }) => (sources?.length ? [sources] : []));
  if (labelled.length === 0) return [];
  const runs = currentRuns(view).filter(({ policy }) => policy);
  const held = new Map(runs.map((run) => [run.name, { run, own: sourcesSeenBy(view, run) }]));
  const placed = new Set([...held.values()].flatMap(({ own }) => own.map(keyOf)));
  // A conversation that a caller named is tied to a run only by the calls that were made in it.
  for (const sources of labelled.filter((each) => !placed.has(keyOf(each)))) {
    for (const [name, at] of new Map(sources.map(({ run, at }) => [run, at]))) {
      const holder = held.get(name);
      if (holder && Date.parse(at) >= holder.run.startedAt) holder.own.push(sources);
    }
  }
  return [...held.values()]
    .filter(({ own }) => own.length > 0)
    .map(({ run, own }) => ({
      run: run.id,
      conversations: own.slice(-LATEST).map((sources) => sources.map(earlierCallOf)),
      older: Math.max(0, own.length - LATEST),
    }));
}

/** The conversations that a run is in whether or not it has made a call. */
function sourcesSeenBy(view: View, run: Run): Source[][] {
  const lineage = lineageOf(view, run.id);
  const top = topOf(lineage);
  const session = sessionOf(lineage);
  const ids = [
    rootOf(lineage).id,
    ...(session === undefined ? [] : [namedConversation(lineage, session)]),
    ...((top.policy && view.get("conversation", top.id)?.beside) || []),
  ];
  return ids.map((id) => view.get("conversation", id)?.sources ?? []).filter((sources) => sources.length > 0);
}
