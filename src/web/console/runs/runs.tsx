import { useState } from "preact/hooks";
import type { RunStatus } from "../../../base/run-status.ts";
import type { Snapshot } from "../../../doors/console/protocol.ts";
import { counted } from "../../kit/format.ts";
import { Empty, Fold } from "../../kit/parts.tsx";
import { isDead, Run } from "./run.tsx";

const STEP = 50;

export function Runs({ snapshot: { runs, allPaused, labels } }: { snapshot: Snapshot }) {
  const [shown, setShown] = useState(STEP);
  const [search, setSearch] = useState("");
  // Runs that end while the page is open keep their place, so that no button slides under the pointer.
  const [ended] = useState(() => new Set(runs.filter(isDead).map(({ run }) => run)));
  const children = new Map<string | undefined, RunStatus[]>();
  for (const run of runs) {
    const siblings = children.get(run.parent) ?? [];
    siblings.push(run);
    children.set(run.parent, siblings);
  }
  const held = new Map(labels.map((each) => [each.run, each]));
  const wanted = search.trim().toLowerCase();
  const tops = (
    wanted ? runs.filter(({ run }) => run.toLowerCase().includes(wanted)) : (children.get(undefined) ?? [])
  ).toSorted((a, b) => Number(ended.has(a.run)) - Number(ended.has(b.run)));
  const live = runs.filter(({ state }) => state === "live").length;
  const over = runs.filter(isDead).length;

  const drawBranch = (run: RunStatus) => (
    <li key={run.run}>
      <Run run={run} held={held.get(run.id)} allPaused={allPaused} />
      {!wanted && children.has(run.run) && <ul>{children.get(run.run)?.map(drawBranch)}</ul>}
    </li>
  );

  if (runs.length === 0)
    return (
      <main class="page">
        <h1 class="unseen">Runs</h1>
        <Empty icon="runs" title="No runs yet">
          <p>A run starts when an agent first goes through the gate. To put one behind it:</p>
          <pre class="command">gatelatch setup</pre>
        </Empty>
      </main>
    );
  return (
    <main class="page">
      <header class="page-head">
        <div>
          <h1>Runs</h1>
          <p class="muted">
            {live} live, {runs.length - live - over} paused, {over} ended
          </p>
        </div>
        <input
          type="search"
          aria-label="Find a run"
          placeholder="Find a run"
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
        />
      </header>
      {tops.length === 0 && <p class="muted">No run has such a name.</p>}
      <ul class="tree">{tops.slice(0, shown).map(drawBranch)}</ul>
      {tops.length > shown && (
        <Fold onOpen={() => setShown(shown + STEP)}>Show {counted(tops.length - shown, "more run")}</Fold>
      )}
    </main>
  );
}
