import { addAbortListener } from "node:events";

// `AbortSignal.any` leaves something behind in each of its sources, so a signal that lasts as long as a gate grows
// with every call. Here a source knows its followers only weakly, and forgets each one that is collected.

type Follower = WeakRef<AbortController>;

const followers = new WeakMap<AbortSignal, Set<Follower>>();
/** What a joined signal needs for as long as anything holds it. */
const needs = new WeakMap<AbortSignal, { controller: AbortController; sources: readonly AbortSignal[] }>();
const collected = new FinalizationRegistry<{ follower: Follower; lists: Set<Follower>[] }>(({ follower, lists }) => {
  for (const list of lists) list.delete(follower);
});

/** Aborts when any of these does, with its reason. Hold on to the result: a listener alone does not keep it. */
export function anySignal(sources: readonly AbortSignal[]): AbortSignal {
  const aborted = sources.find((source) => source.aborted);
  if (aborted) return aborted;
  const controller = new AbortController();
  const follower = new WeakRef(controller);
  const lists = sources.map((source) => followersOf(source).add(follower));
  needs.set(controller.signal, { controller, sources });
  collected.register(controller, { follower, lists });
  return controller.signal;
}

function followersOf(source: AbortSignal): Set<Follower> {
  const known = followers.get(source);
  if (known) return known;
  const list = new Set<Follower>();
  followers.set(source, list);
  addAbortListener(source, () => {
    for (const follower of list) follower.deref()?.abort(source.reason);
  });
  return list;
}
