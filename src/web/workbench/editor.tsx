import { useMemo } from "preact/hooks";
import { misleads } from "../../base/misleading.ts";
import type { Note } from "./notes.ts";
import type { Pane } from "./trial.ts";

// A plain textarea with clear text lies over a coloured copy, so that editing, undo and screen readers stay native.

const TOKEN =
  /(?<comment>(?<!\S)#.*)|(?<key>(?:"(?:[^"\\]|\\.)*"(?= *:))|(?<![^\s{,])[\w./*-]+(?=:(?: |$)))|(?<string>"(?:[^"\\]|\\.)*"?)|(?<literal>(?<![\w.])(?:\d[\d.]*|true|false|null)(?![\w.]))/g;
const MAX_COLOURED = 2000;

function colour(line: string) {
  if (line.length > MAX_COLOURED) return line;
  const parts = [];
  let at = 0;
  for (const { 0: token, index, groups = {} } of line.matchAll(TOKEN)) {
    parts.push(line.slice(at, index), <span class={Object.keys(groups).find((name) => groups[name])}>{token}</span>);
    at = index + token.length;
  }
  return [...parts, line.slice(at)];
}

function Line({ text, notes }: { text: string; notes: Note[] }) {
  const worst = notes.find(({ tone }) => tone === "deny") ?? notes[0];
  const [from, to] = worst?.columns ?? [0, 0];
  const labels = new Map(notes.map(({ label, tone }) => [label, tone]));
  if (misleads(text)) labels.set("invisible or look-alike characters", "ask");
  return (
    <div class={`line ${worst ? `noted ${worst.tone}` : ""}`}>
      {to > from && (
        <span class="underline">
          {text.slice(0, from)}
          <u>{text.slice(from, to)}</u>
        </span>
      )}
      {colour(text)}
      {[...labels].map(([label, tone]) => (
        <span key={label} class={`label ${tone}`}>
          {label}
        </span>
      ))}
    </div>
  );
}

interface EditorProps {
  pane: Pane;
  label: string;
  value: string;
  notes: Note[];
  placeholder?: string;
  onInput(value: string): void;
}

export function Editor({ pane, label, value, notes, placeholder, onInput }: EditorProps) {
  const lines = useMemo(() => {
    const byLine = new Map<number, Note[]>();
    for (const note of notes) byLine.set(note.line, [...(byLine.get(note.line) ?? []), note]);
    const drawLine = (text: string, index: number) => <Line text={text} notes={byLine.get(index + 1) ?? []} />;
    return value.split("\n").map(drawLine);
  }, [value, notes]);
  return (
    <div class="editor">
      <div class="sheet">
        <div class="lines" aria-hidden="true">
          {lines}
        </div>
        <textarea
          id={`editor-${pane}`}
          aria-label={label}
          value={value}
          placeholder={placeholder}
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          autocomplete="off"
          onInput={({ currentTarget }) => onInput(currentTarget.value)}
          onScroll={({ currentTarget }) => currentTarget.scrollTo(0, 0)}
          onKeyDown={keepIndent}
        />
      </div>
    </div>
  );
}

function keepIndent(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.isComposing) return;
  const { value, selectionStart } = event.currentTarget as HTMLTextAreaElement;
  const before = value.slice(0, selectionStart);
  const indent = /^ */.exec(before.slice(before.lastIndexOf("\n") + 1))?.[0];
  // The one way to insert text that the browser can undo.
  if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
}

/** Selects a line in an editor, and brings it into view. */
export function showLine(pane: Pane, line: number): void {
  const area = document.getElementById(`editor-${pane}`) as HTMLTextAreaElement;
  const lines = area.value.split("\n", line);
  const end = lines.join("\n").length;
  area.focus({ preventScroll: true });
  area.setSelectionRange(end - (lines.at(-1)?.trimStart().length ?? 0), end);
  area.previousElementSibling?.children[line - 1]?.scrollIntoView({ block: "center", inline: "start" });
}
