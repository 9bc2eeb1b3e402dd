import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { PinChange, ServerPins } from "../../../base/pins.ts";
import { Dialog } from "../../kit/dialog.tsx";
import { counted, dayAndTime, toolName } from "../../kit/format.ts";
import { Fold } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";
import { acceptPin, forgetPins } from "../api.ts";
import { announce, complain } from "../toast.tsx";
import { ToolChange } from "./tool-change.tsx";

const STEP = 25;

interface ServerProps {
  server: ServerPins;
  changes: PinChange[];
  ready: boolean;
  onActed(): void;
}

/** A question holds the versions that were on show when it was put, whatever the server lists meanwhile. */
type Question = { accept: PinChange[]; unread: boolean } | { forget: string | undefined };

export function Server({ server, changes, ready, onActed }: ServerProps) {
  const card = useRef<HTMLElement>(null);
  const [question, setQuestion] = useState<Question | undefined>(undefined);
  const [shown, setShown] = useState(STEP);
  const name = server.server ?? server.run;
  const latest = [...new Map(changes.filter(({ reverted }) => !reverted).map((each) => [each.tool, each])).values()];
  const passed = changes.filter((change) => !latest.includes(change));
  const onShow = latest.slice(0, shown);
  const acceptable = onShow.filter(({ cut }) => !cut);
  const close = () => setQuestion(undefined);

  const accept = async (chosen: PinChange[]) => {
    try {
      for (const change of chosen) await acceptPin(change);
    } finally {
      onActed();
    }
    const [only] = chosen;
    announce(`Accepted ${only && chosen.length === 1 ? `\`${toolName(only)}\`` : counted(chosen.length, "change")}.`);
    // The button that had the focus is about to go.
    card.current?.focus({ preventScroll: true });
  };
  const forget = async (tool: string | undefined) => {
    await forgetPins(server.id, tool);
    onActed();
    announce(tool === undefined ? `Forgot the pins of \`${name}\`.` : `Forgot \`${tool}\`.`);
  };
  const drawChange = (change: PinChange) => (
    <ToolChange
      key={`${change.tool} ${change.digest}`}
      change={change}
      ready={ready}
      onAccept={(unread) => (unread ? setQuestion({ accept: [change], unread }) : accept([change]).catch(complain))}
      onForget={() => setQuestion({ forget: change.tool })}
    />
  );
  const acceptAll = () =>
    setQuestion({ accept: acceptable, unread: card.current?.querySelector(":scope > article .fold") !== null });

  return (
    <section ref={card} class="card server" aria-label={name} tabIndex={-1}>
      <header>
        <div>
          <h2>
            <Text>{name}</Text>
          </h2>
          <p class="muted dotted">
            <span>Pinned {dayAndTime(server.pinnedAt)}</span>
            <Text>{server.projects?.join(", ") || server.policy || `Run ${server.run}`}</Text>
          </p>
        </div>
        <button type="button" class="quiet" onClick={() => setQuestion({ forget: undefined })}>
          Forget server…
        </button>
      </header>
      {onShow.map(drawChange)}
      {acceptable.length > 1 || latest.length > shown ? (
        <footer class="toolbar">
          {latest.length > shown && (
            <Fold onOpen={() => setShown(shown + STEP)}>Show {counted(latest.length - shown, "more change")}</Fold>
          )}
          <button type="button" disabled={!ready || acceptable.length === 0} onClick={acceptAll}>
            Accept these {acceptable.length}…
          </button>
        </footer>
      ) : null}
      {passed.length > 0 && (
        <Drawer summary={`${counted(passed.length, "other version")} seen`} draw={() => passed.map(drawChange)} />
      )}
      <Drawer summary={counted(server.tools.length, "tool")} draw={() => <Tools tools={server.tools} />} />
      {question && "accept" in question && (
        <Dialog
          title={
            question.unread ? "You have not seen all of this" : `Accept ${counted(question.accept.length, "change")}?`
          }
          action={{ label: question.unread ? "Accept anyway" : "Accept", run: () => accept(question.accept) }}
          onClose={close}
        >
          <Tools tools={question.accept} />
          <p>
            {question.unread && "Some of it is folded. "}The model will be given these definitions whole, exactly as you
            were shown them.
          </p>
        </Dialog>
      )}
      {question && "forget" in question && (
        <Dialog
          title={
            <>
              Forget <Text>{question.forget ?? name}</Text>?
            </>
          }
          action={{ label: "Forget", danger: true, run: () => forget(question.forget) }}
          onClose={close}
        >
          <p>
            {question.forget === undefined
              ? "All its pins go. Whatever it lists next is trusted unread, changed tools included."
              : "Its pin goes. If the server lists it again, it counts as a new tool."}
          </p>
        </Dialog>
      )}
    </section>
  );
}

/** Its contents may be long, so they are drawn only once it is open. */
function Drawer({ summary, draw }: { summary: string; draw(): ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {open && draw()}
    </details>
  );
}

function Tools({ tools }: Pick<ServerPins, "tools">) {
  const drawTool = ({ tool, state }: ServerPins["tools"][number]) => (
    <li>
      <code class={{ pinned: "", late: "ask", changed: "deny" }[state]}>
        <Text>{tool}</Text>
      </code>
    </li>
  );
  return <ul class="tool-names">{tools.map(drawTool)}</ul>;
}
