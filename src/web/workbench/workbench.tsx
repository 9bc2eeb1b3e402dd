import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import { Notice } from "../kit/parts.tsx";
import { useStored } from "../kit/stored.ts";
import { Editor } from "./editor.tsx";
import { EXAMPLES, type ExampleName } from "./examples.ts";
import { Problems, Results } from "./results.tsx";
import { type Draft, type Pane, runTrial, type Trial } from "./trial.ts";

const NAMES = Object.keys(EXAMPLES) as ExampleName[];
const PAUSE_IN_TYPING = 60;

function useTrial(draft: Draft): { trial?: Trial; failure?: string } {
  const [state, setState] = useState<{ trial?: Trial; failure?: string }>({});
  useEffect(() => {
    let current = true;
    const timer = setTimeout(async () => {
      const next = await runTrial(draft).then(
        (trial) => ({ trial }),
        (error) => ({ failure: messageOf(error) }),
      );
      if (current) setState(next);
    }, PAUSE_IN_TYPING);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [draft]);
  return state;
}

export function Workbench() {
  const [name, setName] = useStored<ExampleName>(sessionStorage, "gatelatch.example", "Payments");
  // Each example keeps its own edits, so that looking at another loses nothing.
  const [drafts, setDrafts] = useStored<Partial<Record<ExampleName, Draft>>>(sessionStorage, "gatelatch.drafts", {});
  const draft = drafts[name] ?? EXAMPLES[name];
  const { trial, failure } = useTrial(draft);
  const edit = (change: Partial<Draft>) => setDrafts({ ...drafts, [name]: { ...draft, ...change } });

  const pane = (key: Pane, label: string, hint: string, placeholder?: string) => (
    <section class={`card pane pane-${key}`}>
      <header class="card-head">
        <h2>{label}</h2>
        <span class="muted">{hint}</span>
      </header>
      <Editor
        pane={key}
        label={label}
        value={draft[key]}
        notes={trial?.notes[key] ?? []}
        placeholder={placeholder}
        onInput={(value) => edit({ [key]: value })}
      />
      <Problems pane={key} notes={trial?.problems[key] ?? []} />
    </section>
  );

  return (
    <main class="page workbench">
      <header class="page-head">
        <div>
          <h1>Workbench</h1>
          <p class="muted">The gate’s own engine, running here. Nothing that you type leaves this tab.</p>
        </div>
        <div class="toolbar">
          {drafts[name] && (
            <button type="button" class="quiet" onClick={() => setDrafts({ ...drafts, [name]: undefined })}>
              Reset
            </button>
          )}
          <fieldset class="segments" aria-label="Examples">
            {NAMES.map((each) => (
              <button key={each} type="button" aria-pressed={each === name} onClick={() => setName(each)}>
                {each}
              </button>
            ))}
          </fieldset>
        </div>
      </header>
      <div class="bench">
        <div class="stack">
          {pane("policy", "Policy", "gatelatch.yaml")}
          {pane("disk", "Files and links", "What the disk holds", "# such as: out/latest -> /etc")}
          {pane("hosts", "DNS answers", "Other names do not resolve", "# such as: api.example.com 93.184.215.14")}
        </div>
        <div class="stack">
          {pane("calls", "Call", "JSON; one or several")}
          <section class="card results" aria-label="Decision" aria-live="polite">
            {failure && <Notice tone="deny">This could not be judged: {failure}</Notice>}
            {trial && <Results trial={trial} />}
          </section>
        </div>
      </div>
      <label class="folder muted">
        The policy file is in
        <input
          class="mono"
          value={draft.folder}
          onInput={({ currentTarget }) => edit({ folder: currentTarget.value })}
        />
        <span>
          on a Linux machine, where home is <code>/home/user</code>.
        </span>
      </label>
    </main>
  );
}
