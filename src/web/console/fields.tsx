import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Violation } from "../../base/decision.ts";
import { isWithin, type Leaf, leavesOf } from "../../base/json/leaves.ts";
import type { Json } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { counted } from "../kit/format.ts";
import { Fold, type Tone } from "../kit/parts.tsx";
import { LongText, Message, Text } from "../text/text.tsx";

const FIRST_SHOWN = 40;
const STEP = 1000;
const BULKY = 200;

const isTrigger = (path: string, violations: Violation[]) =>
  violations.some(({ field }) => field !== "args" && isWithin(path, field));

/** Fields behind a violation come first, and bulky ones last, so that a long body cannot bury its recipient. */
export function orderedLeaves(args: Json, violations: Violation[]): Leaf[] {
  const groups = new Map<string, Leaf[]>();
  for (const leaf of leavesOf(args, "args")) {
    const top = /^args\.?[^.[]*/.exec(leaf[0])?.[0] ?? "";
    const group = groups.get(top) ?? [];
    group.push(leaf);
    groups.set(top, group);
  }
  const isBulky = (leaves: Leaf[]) => leaves.length > FIRST_SHOWN / 4 || writeJson(leaves).length > BULKY;
  const all = [...groups.values()];
  const leaves = [...all.filter((group) => !isBulky(group)), ...all.filter(isBulky)].flat();
  return [
    ...leaves.filter(([path]) => isTrigger(path, violations)),
    ...leaves.filter(([path]) => !isTrigger(path, violations)),
  ];
}

interface FieldsProps {
  leaves: Leaf[];
  violations: Violation[];
  tone: Tone;
  /** What the gate knows about a value. */
  note?(value: Json): ComponentChildren;
}

export function Fields({ leaves, violations, tone, note }: FieldsProps) {
  const [shown, setShown] = useState(FIRST_SHOWN);
  return (
    <>
      <dl class="fields">
        {leaves.slice(0, shown).map(([path, value]) => (
          <div key={path} class={isTrigger(path, violations) ? `trigger ${tone}` : undefined}>
            <dt>
              <LongText>{path.replace(/^(?:args|context)\./, "")}</LongText>
            </dt>
            <dd>
              <Value value={value} />
              {note?.(value)}
            </dd>
          </div>
        ))}
      </dl>
      {leaves.length > shown && (
        <Fold onOpen={() => setShown(shown + STEP)}>Show {counted(leaves.length - shown, "more field")}</Fold>
      )}
    </>
  );
}

/** Text is quoted only where, bare, it would pass for another type or hide its edges. */
function Value({ value }: { value: Json }) {
  if (typeof value !== "string") return <span class="literal">{writeJson(value)}</span>;
  const unclear = /^(?:|-?\d[\d.e+-]*|true|false|null|\[\]|\{\})$|^[\s"]|[ \t]$|^.*\n$/i.test(value);
  return (
    <span class={unclear && value.length <= BULKY ? "quoted" : undefined}>
      <LongText>{value}</LongText>
    </span>
  );
}

export function Reasons({ violations, tone }: { violations: Violation[]; tone: Tone }) {
  const drawReason = ({ code, field, message, rule }: Violation) => (
    <li class={`reason ${code === "needs_human" ? "ask" : tone}`}>
      <Message>{message}</Message>
      <p class="reason-head muted">
        {field !== "tool" && <Text>{field}</Text>}
        {code !== "needs_human" && <span class="code">{code}</span>}
        <Text>{rule}</Text>
      </p>
    </li>
  );
  return <ul class="reasons">{violations.map(drawReason)}</ul>;
}
