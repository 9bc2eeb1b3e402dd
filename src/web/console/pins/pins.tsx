import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import type { PinsView } from "../../../doors/console/protocol.ts";
import { counted } from "../../kit/format.ts";
import { Empty, Fold } from "../../kit/parts.tsx";
import { useSettled } from "../../kit/settled.ts";
import { loadPins } from "../api.ts";
import { Problem } from "../problem.tsx";
import { Server } from "./server.tsx";

const STEP = 50;

export function Pins({ stamp }: { stamp: string }) {
  const [{ view, problem }, setState] = useState<{ view?: PinsView; problem?: string }>({});
  const [acts, setActs] = useState(0);
  useEffect(() => {
    let current = true;
    loadPins().then(
      (view) => current && setState({ view }),
      (error) => current && setState({ problem: messageOf(error) }),
    );
    return () => {
      current = false;
    };
  }, [stamp, acts]);
  return (
    <main class="page pins">
      {view ? <Servers view={view} onActed={() => setActs((count) => count + 1)} /> : <Problem>{problem}</Problem>}
    </main>
  );
}

function Servers({ view: { servers, changes }, onActed }: { view: PinsView; onActed(): void }) {
  const [shown, setShown] = useState(STEP);
  // Whatever comes or goes moves the buttons below it, so all of them rest for a moment.
  const ready = useSettled(JSON.stringify([servers.length, changes.map(({ digest, reverted }) => [digest, reverted])]));
  if (servers.length === 0)
    return (
      <>
        <h1 class="unseen">Pins</h1>
        <Empty icon="pins" title="Nothing is pinned yet">
          <p>A server’s tools are pinned when they are first seen. If one changes later, it waits for you here.</p>
        </Empty>
      </>
    );
  const tools = servers.flatMap((server) => server.tools);
  const waiting = tools.filter(({ state }) => state !== "pinned").length;
  const troubled = new Set(changes.filter(({ reverted }) => !reverted).map(({ id }) => id));
  const ordered = servers.toSorted((a, b) => Number(troubled.has(b.id)) - Number(troubled.has(a.id)));
  return (
    <>
      <header>
        <h1>Pins</h1>
        <p class="muted">
          {counted(tools.length, "tool")} of {counted(servers.length, "server")}.{" "}
          {waiting === 0 ? "Each is as it was pinned." : `${waiting} to review.`}
        </p>
      </header>
      {ordered.slice(0, shown).map((server) => (
        <Server
          key={server.id}
          server={server}
          changes={changes.filter(({ id }) => id === server.id)}
          ready={ready}
          onActed={onActed}
        />
      ))}
      {servers.length > shown && (
        <Fold onOpen={() => setShown(shown + STEP)}>Show {counted(servers.length - shown, "more server")}</Fold>
      )}
    </>
  );
}
