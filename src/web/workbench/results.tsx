import type { Retry, Verdict } from "../../base/decision.ts";
import { counted, toolName } from "../kit/format.ts";
import { VerdictBadge } from "../kit/parts.tsx";
import { Message, Text } from "../text/text.tsx";
import { showLine } from "./editor.tsx";
import type { Note } from "./notes.ts";
import type { Pane, Reason, Result, Trial } from "./trial.ts";

const OUTCOME: Record<Verdict, string> = {
  allow: "would run",
  ask: "would wait for a person",
  deny: "would be refused",
};
const RETRY: Record<Retry, string> = {
  never: "Retrying cannot help",
  after_change: "Retry after a change",
  after_approval: "Retry after approval",
  after_resume: "Retry once resumed",
  later: "Retry later",
};

export function Results({ trial: { results, problems } }: { trial: Trial }) {
  const errors = problems.policy.filter(({ tone }) => tone === "deny").length;
  if (errors > 0)
    return (
      <p class="result-head">
        <VerdictBadge verdict="deny" /> The policy has {counted(errors, "error")}, so every call would be refused.
      </p>
    );
  if (results.length === 0)
    return (
      <p class="result-head muted">
        Type a call, such as <code>{'{ "name": "pay", "arguments": {} }'}</code>.
      </p>
    );
  return <>{results.map(drawResult)}</>;
}

function drawResult({ line, call, decision, reasons, bearings }: Result) {
  return (
    <div class="result">
      <p class="result-head">
        <VerdictBadge verdict={decision.verdict} />
        <span>
          <strong class="mono">{call ? <Text>{toolName(call)}</Text> : `Line ${line}`}</strong>{" "}
          {OUTCOME[decision.verdict]}
        </span>
        {decision.retry && <span class="muted push">{RETRY[decision.retry]}</span>}
      </p>
      <ul>
        {reasons.map(drawReason)}
        {bearings.map(drawBearing)}
      </ul>
      <details>
        <summary>As JSON</summary>
        <pre class="decision-json">
          <Text>{JSON.stringify(decision, null, 2)}</Text>
        </pre>
      </details>
    </div>
  );
}

function drawReason({ code, field, message, rule, tone, callLine, policyLine }: Reason) {
  return (
    <li class={`reason ${tone}`}>
      <p class="reason-head">
        <button type="button" class="link mono" onClick={() => showLine("calls", callLine)}>
          <Text>{field}</Text>
        </button>
        <span class="code">{code}</span>
        {drawRule(rule, policyLine)}
      </p>
      <Message>{message}</Message>
    </li>
  );
}

function drawBearing({ name, field, message, rule, policyLine }: Result["bearings"][number]) {
  return (
    <li class="reason plain">
      <p class="reason-head">
        <span class="mono">
          <Text>{field}</Text>
        </span>
        <span class="code">{name}</span>
        {drawRule(rule, policyLine)}
      </p>
      <Message>{message}</Message>
    </li>
  );
}

function drawRule(rule: string, policyLine: number | undefined) {
  if (!policyLine) return <span class="muted push">{rule}</span>;
  return (
    <button type="button" class="link push" onClick={() => showLine("policy", policyLine)}>
      {rule}
    </button>
  );
}

export function Problems({ pane, notes }: { pane: Pane; notes: Note[] }) {
  const drawNote = ({ line, tone, message }: Note) => (
    <li class={tone}>
      <button type="button" class="link" onClick={() => showLine(pane, line)}>
        Line {line}
      </button>
      <Message>{message}</Message>
    </li>
  );
  return (
    <ul class="problems" aria-live="polite">
      {notes.map(drawNote)}
    </ul>
  );
}
