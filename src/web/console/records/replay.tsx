import { useEffect, useState } from "preact/hooks";
import type { RunStatus } from "../../../base/run-status.ts";
import type { Replayed } from "../../../doors/console/protocol.ts";
import { Empty } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";
import { Editor } from "../../workbench/editor.tsx";
import { loadPolicyText, replay } from "../api.ts";
import { Problem } from "../problem.tsx";
import { useTask } from "../task.ts";
import { ReplayResult } from "./replay-result.tsx";

/** By policy file, so that a look at another page loses nothing. */
const drafts = new Map<string, string>();
const NO_NOTES: [] = [];

export function Replay({ runs }: { runs: RunStatus[] }) {
  const paths = [...new Set(runs.flatMap(({ policy }) => policy ?? []))];
  const [chosen, setChosen] = useState<string | undefined>(undefined);
  const path = chosen ?? paths[0];
  return (
    <>
      <header class="page-head">
        <div>
          <h1>Replay</h1>
          <p class="muted">
            Edit a policy, and see which past decisions of its runs would change. The file is not saved.
          </p>
        </div>
        {paths.length > 1 && (
          <select
            aria-label="Policy file"
            value={path}
            onChange={({ currentTarget }) => setChosen(currentTarget.value)}
          >
            {paths.map((each) => (
              <option key={each} value={each}>
                {each}
              </option>
            ))}
          </select>
        )}
      </header>
      {path === undefined ? (
        <Empty icon="file" title="No run has a policy file">
          <p>Once an agent has gone through the gate, its policy can be tried here.</p>
        </Empty>
      ) : (
        <Draft key={path} path={path} />
      )}
    </>
  );
}

function Draft({ path }: { path: string }) {
  const saved = useTask<string>();
  const { busy, result, problem, start, clear } = useTask<Replayed>();
  const [draft, setDraft] = useState(drafts.get(path));
  useEffect(() => void saved.start(() => loadPolicyText(path)), []);
  const text = draft ?? saved.result;
  if (text === undefined) return <Problem>{saved.problem}</Problem>;
  const edit = (next: string | undefined) => {
    if (next === undefined) drafts.delete(path);
    else drafts.set(path, next);
    setDraft(next);
    clear();
  };
  return (
    <div class="bench">
      <section class="card pane pane-policy">
        <header class="card-head">
          <h2>Policy</h2>
          <span class="muted">
            <Text>{path}</Text>
          </span>
        </header>
        <Editor pane="policy" label="Policy" value={text} notes={NO_NOTES} onInput={edit} />
      </section>
      <div class="stack">
        <div class="toolbar">
          <button
            type="button"
            class="primary"
            aria-busy={busy}
            onClick={() => busy || start(() => replay(path, text))}
          >
            {busy ? "Replaying…" : "Replay"}
          </button>
          {draft !== undefined && (
            <button type="button" class="quiet" onClick={() => edit(undefined)}>
              Reset
            </button>
          )}
        </div>
        <Problem>{problem}</Problem>
        <div aria-live="polite">{result && <ReplayResult result={result} />}</div>
      </div>
    </div>
  );
}
