import { useLayoutEffect, useRef } from "preact/hooks";
import { type Reconciliation, UPLOAD_LIMIT } from "../../../doors/console/protocol.ts";
import { reconcile } from "../api.ts";
import { Problem } from "../problem.tsx";
import { useTask } from "../task.ts";
import { Findings } from "./findings.tsx";

// Each field shows its option's name, since the gate's messages speak of those.

const USUAL = [
  ["tool", "Tool", "pay"],
  ["key", "Key", "id=Reference"],
  ["amount", "Amount", "amount=Paid"],
  ["scale", "Scale", "100 or -1"],
] as const;

const FURTHER = [
  ["match", "Also compare", "payee=Name; iban"],
  ["where", "Only rows", "Status=paid; Type!=fee"],
  ["time", "Time column", "Date"],
  ["within", "Within", "3d"],
  ["run", "Run", "billing"],
  ["decimal", "Decimal mark", "point or comma"],
  ["dates", "Date order", "dmy or mdy"],
  ["encoding", "Encoding", "windows-1252"],
] as const;

const DAYS = [
  ["since", "From"],
  ["until", "Up to, not including"],
] as const;

function optionOf(name: string, text: string): unknown {
  if (name === "match" || name === "where")
    return text
      .split(";")
      .map((part) => part.trim())
      .filter(Boolean);
  if (name === "since" || name === "until") return Date.parse(`${text}T00:00`);
  return name === "scale" && !Number.isNaN(Number(text)) ? Number(text) : text;
}

async function compare(form: HTMLFormElement): Promise<Reconciliation> {
  const { file, ...fields } = Object.fromEntries(new FormData(form)) as { file: File };
  if (file.size > UPLOAD_LIMIT)
    throw new Error(`The file is over ${UPLOAD_LIMIT >> 20} MiB. Use \`gatelatch reconcile\`.`);
  const given = Object.entries<string>(fields).filter(([, text]) => text.trim() !== "");
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error("The file has changed or gone since you chose it. Choose it again.");
  });
  return reconcile(
    new Blob([bytes]),
    Object.fromEntries(given.map(([name, text]) => [name, optionOf(name, text.trim())])),
  );
}

const drawField = ([name, label, example]: readonly [string, string, string?]) => (
  <label class="field">
    {label} <span class="muted mono">--{name}</span>
    <input
      name={name}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      {...(example ? { placeholder: `such as ${example}` } : { type: "date" })}
    />
  </label>
);

export function Reconcile() {
  const { busy, result, problem, start, clear } = useTask<Reconciliation>();
  const answer = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (result || problem) answer.current?.scrollIntoView({ block: "nearest" });
  }, [result, problem]);
  return (
    <>
      <header>
        <h1>Reconcile</h1>
        <p class="muted">
          Compare what a bank or an API says it did with what was admitted. Nothing is changed or kept.
        </p>
      </header>
      <form
        class="card form"
        onInput={() => clear()}
        onSubmit={(event) => {
          event.preventDefault();
          void start(() => compare(event.currentTarget));
        }}
      >
        <label class="field">
          File <span class="muted">(CSV, JSON or JSON Lines)</span>
          <input name="file" type="file" required />
        </label>
        <div class="options">{USUAL.map(drawField)}</div>
        <details>
          <summary>More options</summary>
          <div class="options">{[...FURTHER, ...DAYS].map(drawField)}</div>
        </details>
        <div class="toolbar">
          <button type="submit" class="primary" aria-busy={busy}>
            {busy ? "Comparing…" : "Compare"}
          </button>
          <span class="muted">With no options, each argument is paired with the column of its name.</span>
        </div>
      </form>
      <div ref={answer} class="answer">
        <Problem>{problem}</Problem>
        {result && <Findings result={result} />}
      </div>
    </>
  );
}
