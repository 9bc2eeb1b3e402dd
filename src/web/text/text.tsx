import { useMemo, useState } from "preact/hooks";
import { codePoints, type Piece, piecesOf } from "../../base/misleading.ts";
import { counted } from "../kit/format.ts";
import { Fold } from "../kit/parts.tsx";

// Everything that an agent or a server wrote is drawn through this file.

function draw({ kind, text }: Piece) {
  switch (kind) {
    case "plain":
      return text;
    case "right-to-left":
      // Isolated, so that it cannot reorder the digits and signs around it.
      return <bdi>{text}</bdi>;
    case "marker":
      return <span class="marker">{text}</span>;
    case "invisible":
      return (
        <mark class="code-points" title="Invisible or direction-changing">
          {codePoints(text)}
        </mark>
      );
    case "look-alike":
      return (
        <mark class="look-alike" title="Looks like another character">
          {text}
          <span class="code-points">{codePoints(text)}</span>
        </mark>
      );
  }
}

export function Text({ children }: { children: string }) {
  return useMemo(() => <span class="untrusted">{piecesOf(children).map(draw)}</span>, [children]);
}

/** One of the gate's messages, which quote values in backticks. */
export function Message({ children }: { children: string }) {
  const drawPart = (part: string, index: number) => {
    const text = <Text>{part}</Text>;
    return index % 2 === 1 ? <code>{text}</code> : text;
  };
  return <span>{children.split(/`([^`]+)`/).map(drawPart)}</span>;
}

const FIRST = { characters: 2000, lines: 30 };
const STEP = { characters: 100_000, lines: 2000 };

/** Text of any length. What does not fit is folded behind a mark that says how much there is. */
export function LongText({ children: text }: { children: string }) {
  const [steps, setSteps] = useState(0);
  const head = text
    .slice(0, FIRST.characters + steps * STEP.characters)
    .split("\n", FIRST.lines + steps * STEP.lines)
    .join("\n")
    .replace(/[\ud800-\udbff]$/, (half) => (text.length > FIRST.characters ? "" : half));
  const rest = text.length - head.length;
  return (
    <>
      <Text>{head}</Text>
      {rest > 0 && <Fold onOpen={() => setSteps(steps + 1)}>Show {counted(rest, "more character")}</Fold>}
    </>
  );
}
