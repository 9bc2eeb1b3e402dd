import type { RunStatus } from "../../../base/run-status.ts";
import { Outcomes } from "./outcomes.tsx";
import { Reconcile } from "./reconcile.tsx";
import { Records } from "./records.tsx";
import { Replay } from "./replay.tsx";

const VIEWS = { log: "Log", outcomes: "Outcomes", reconcile: "Reconcile", replay: "Replay" };

/** The records, and the questions that can be put to them. */
export function History({ view: wanted = "", runs }: { view: string | undefined; runs: RunStatus[] }) {
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "log";
  return (
    <main class="page records">
      <nav class="views" aria-label="Views of the records">
        {Object.entries(VIEWS).map(([name, label]) => (
          <a key={name} href={`#/records/${name}`} aria-current={name === view ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      {view === "log" && <Records runs={runs} />}
      {view === "outcomes" && <Outcomes />}
      {view === "reconcile" && <Reconcile />}
      {view === "replay" && <Replay runs={runs} />}
    </main>
  );
}
