import { headOf } from "./chain.ts";
import { currentRuns, type RunStatus, statusOf } from "./overview.ts";
import { runById, runByName } from "./standing.ts";
import type { Run, View } from "./tables.ts";

// A host gains a run with every conversation, so only the latest are listed until the host is asked for by name.

const RECENT_CONVERSATIONS = 5;

/** Every run, but for each host's older conversations in which nothing waits or stands approved. */
export function overview(view: View, now: number): RunStatus[] {
  const runs = currentRuns(view);
  const older = new Map(
    runs
      .filter(({ policy }) => !policy)
      .map(({ name }) => [name, conversationsOf(view, runs, name).slice(0, -RECENT_CONVERSATIONS)] as const)
      .map(([host, conversations]) => [host, conversations.filter((run) => !holdsAnything(view, run, now))]),
  );
  const hidden = new Set([...older.values()].flat());
  return runs
    .filter((run) => !hidden.has(run))
    .map((run) => ({ ...statusOf(view, run, now), olderConversations: older.get(run.name)?.length || undefined }));
}

/** One run, and after a host's run all its conversations. */
export function detail(view: View, name: string, now: number): RunStatus[] {
  const run = runByName(view, name);
  const conversations = run.policy ? [] : conversationsOf(view, currentRuns(view), name);
  return [run, ...conversations].map((each) => statusOf(view, each, now));
}

/** The most recently active come last. */
function conversationsOf(view: View, runs: Run[], host: string): Run[] {
  return runs
    .filter(({ conversation, parent }) => conversation && parent && runById(view, parent).name === host)
    .map((run) => ({ run, at: lastActive(view, run) }))
    .sort((a, b) => a.at - b.at)
    .map(({ run }) => run);
}

function lastActive(view: View, { id, startedAt }: Run): number {
  const last = view.record(id, headOf(view, id).seq);
  return last ? Date.parse(JSON.parse(last.body).at) : startedAt;
}

function holdsAnything(view: View, run: Run, now: number): boolean {
  const { pending, approvals, grants } = statusOf(view, run, now);
  return pending + approvals.length + grants.length > 0;
}
