import { useMemo, useRef, useState } from "preact/hooks";
import type { Json } from "../../../base/json/value.ts";
import { writeJson } from "../../../base/json/write.ts";
import { misleads } from "../../../base/misleading.ts";
import { type Difference, differencesOf } from "../../../base/pin-diff.ts";
import type { PinChange } from "../../../base/pins.ts";
import { counted, dayAndTime } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { Fold, Notice, type Tone } from "../../kit/parts.tsx";
import { LongText, Text } from "../../text/text.tsx";
import { Rows } from "../inbox/diff.tsx";
import { rowsOf } from "../inbox/rows.ts";

const FIRST_SHOWN = 60;
const STEP = 1000;

interface ToolChangeProps {
  change: PinChange;
  ready: boolean;
  onAccept(unread: boolean): void;
  onForget(): void;
}

function standingOf({ before, reverted }: PinChange): [Tone, badge: string, meaning: string] {
  if (reverted) return ["plain", "taken back", "The server has gone back to the pinned definition."];
  if (before)
    return [
      "deny",
      "changed",
      "Where pins are enforced, calls are refused and the model sees the pinned text. Observe mode only records it.",
    ];
  return ["ask", "new", "It came after the first list. Where pins are enforced, no pattern in the policy allows it."];
}

export function ToolChange({ change, ready, onAccept, onForget }: ToolChangeProps) {
  const article = useRef<HTMLElement>(null);
  const [tone, badge, meaning] = standingOf(change);
  const definition = useMemo(() => <Definition change={change} />, [change.digest, JSON.stringify(change.before)]);
  return (
    <article ref={article} class="tool-change" aria-label={change.tool}>
      <header>
        <h3>
          <Text>{change.tool}</Text>
        </h3>
        <span class={`badge ${tone}`}>{badge}</span>
        <span class="muted">{meaning}</span>
      </header>
      {definition}
      <div class="toolbar">
        {!change.cut && (
          <button
            type="button"
            class={change.reverted ? undefined : "primary"}
            disabled={!ready}
            onClick={({ detail }) => detail > 1 || onAccept(article.current?.querySelector(".fold") !== null)}
          >
            <Icon name="allow" />
            Accept
          </button>
        )}
        <button type="button" onClick={onForget}>
          Forget…
        </button>
        <span class="muted push">
          Seen {dayAndTime(change.seenAt)}, version <span class="mono">{change.digest.slice(0, 12)}</span>
        </span>
      </div>
    </article>
  );
}

function Definition({ change }: { change: PinChange }) {
  const [shown, setShown] = useState(FIRST_SHOWN);
  const differences = differencesOf(change);
  const suspect =
    misleads(change.tool) || differences.some(({ path, after }) => misleads(path) || misleads(String(after)));
  return (
    <>
      {suspect && (
        <Notice tone="deny">This holds invisible or look-alike characters. Each is marked with its code.</Notice>
      )}
      {change.cut && (
        <Notice>It is too large to show whole, so it cannot be accepted. Forget the server to trust it afresh.</Notice>
      )}
      {differences.length === 0 ? (
        <p class="muted">
          {change.before ? "It differs only in a secret, which is masked." : "It has nothing but a name."}
        </p>
      ) : (
        <dl class="card diff no-numbers differences">{differences.slice(0, shown).map(drawDifference)}</dl>
      )}
      {differences.length > shown && (
        <Fold onOpen={() => setShown(shown + STEP)}>Show {counted(differences.length - shown, "more field")}</Fold>
      )}
    </>
  );
}

/** Text is shown bare only beside other text, so that `"5"` cannot pass for `5`. */
function drawDifference({ path, before, after }: Difference) {
  const areTexts = [before, after].every((value) => value === undefined || (typeof value === "string" && value !== ""));
  const show = (value: Json | undefined) => (value === undefined ? "" : areTexts ? String(value) : writeJson(value));
  return (
    <div key={path}>
      <dt>
        <LongText>{path}</LongText>
      </dt>
      <dd>
        <Rows rows={rowsOf(show(before), show(after), false)} />
      </dd>
    </div>
  );
}
