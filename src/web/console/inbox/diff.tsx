import { useState } from "preact/hooks";
import type { CurrentFile } from "../../../doors/console/protocol.ts";
import { counted, grouped } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { Fold } from "../../kit/parts.tsx";
import { LongText, Text } from "../../text/text.tsx";
import { applyEdits, type Change } from "./change.ts";
import { patchRows, type Row, rowsOf, sectionsOf } from "./rows.ts";

const FIRST_SHOWN = 120;
const STEP = 2000;
const KINDS = { "+": "added", "-": "removed", " ": "kept" };

function compare(change: Change, file: CurrentFile | undefined): { rows: Row[]; caveat?: string | undefined } {
  if ("patch" in change) return { rows: patchRows(change.patch) };
  const current = file?.state === "text" ? file.text : undefined;
  const withheld = file?.state === "withheld" ? `The file is not shown: ${file.why}.` : undefined;
  if ("content" in change)
    return {
      rows: rowsOf(current ?? "", change.content, true),
      caveat: withheld && `${withheld} This would replace all of it.`,
    };
  const edited = current === undefined ? undefined : applyEdits(current, change.edits);
  if (current !== undefined && edited !== undefined) return { rows: rowsOf(current, edited, true) };
  const rows = change.edits.flatMap(({ before, after }, index): Row[] => [
    { sign: " ", text: `Edit ${index + 1}`, heading: true },
    ...rowsOf(before, after, false),
  ]);
  return {
    rows,
    caveat: `${withheld ?? "The edits cannot be placed in the file for certain."} Here they are as sent.`,
  };
}

export function Diff({ change, file }: { change: Change; file: CurrentFile | undefined }) {
  const { rows, caveat } = compare(change, file);
  const count = (wanted: Row["sign"]) => grouped(rows.filter(({ sign }) => sign === wanted).length);
  const masked = rows.some(({ sign, text }) => sign === " " && text.includes("[gatelatch:masked"));
  return (
    <div class="card diff">
      <p class="diff-head">
        <Icon name="file" />
        <span class="mono">{change.path === undefined ? "Patch" : <Text>{change.path}</Text>}</span>
        {file?.state === "absent" && "content" in change && <span class="badge plain">new file</span>}
        <span class="push added">+{count("+")}</span>
        <span class="removed">−{count("-")}</span>
      </p>
      {caveat && <p class="caveat">{caveat}</p>}
      {masked && <p class="caveat">Secrets are masked on both sides, so a change inside one does not show.</p>}
      <Rows rows={rows} />
    </div>
  );
}

export const Rows = ({ rows }: { rows: Row[] }) => <>{sectionsOf(rows).map(drawSection)}</>;

const drawSection = ({ rows, folded }: { rows: Row[]; folded: boolean }) => <Section rows={rows} folded={folded} />;

function Section({ rows, folded }: { rows: Row[]; folded: boolean }) {
  const [shown, setShown] = useState(folded && rows.length > 1 ? 0 : FIRST_SHOWN);
  return (
    <>
      {rows.slice(0, shown).map(drawRow)}
      {rows.length > shown && (
        <div class={folded ? "unchanged" : "unread"}>
          <Fold onOpen={() => setShown(shown + STEP)}>
            Show {counted(rows.length - shown, folded ? "unchanged line" : "more line")}
          </Fold>
        </div>
      )}
    </>
  );
}

function drawRow({ sign, text, heading, numbers, words }: Row) {
  return (
    <div class={`row ${heading ? "heading" : KINDS[sign]}`}>
      <span class="number">{numbers?.[0]}</span>
      <span class="number">{numbers?.[1]}</span>
      <span class="sign">{sign}</span>
      <span>{words?.map(drawWord) ?? <LongText>{text}</LongText>}</span>
    </div>
  );
}

const drawWord = ({ text, changed }: { text: string; changed: boolean }) => (changed ? <em>{text}</em> : text);
