import { useEffect, useMemo, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import type { RequestView } from "../../../doors/console/protocol.ts";
import { clockTime, span, toolName } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { MoreBelow } from "../../kit/more-below.tsx";
import { Empty, Notice } from "../../kit/parts.tsx";
import { Message, Text } from "../../text/text.tsx";
import { loadCurrentFile, loadRequest } from "../api.ts";
import { useNow } from "../live.ts";
import { Answers } from "./answers.tsx";
import { changeOf } from "./change.ts";
import { type Loaded, Particulars } from "./particulars.tsx";
import { useReading } from "./reading.ts";

interface RequestProps {
  id: string;
  waiting: boolean;
  paused: boolean;
  /** Changes when a budget does. */
  budgets: string;
  onAnswered(): void;
}

/** All at once, so that nothing moves or appears after the buttons have woken. */
async function load(id: string): Promise<Loaded> {
  const request = await loadRequest(id);
  const change = changeOf(request);
  return { request, change, file: change?.path === undefined ? undefined : await loadCurrentFile(id) };
}

export function Request({ id, waiting, paused, budgets, onAnswered }: RequestProps) {
  const [loaded, setLoaded] = useState<Loaded | undefined>(undefined);
  const [problem, setProblem] = useState("");
  useEffect(() => {
    if (!waiting || (loaded && loaded.request.charges.length === 0)) return;
    load(id).then(setLoaded, (error) => setProblem(messageOf(error)));
  }, [waiting, budgets]);

  if (!loaded)
    return (
      <article class="request" aria-label="Request">
        {(problem || !waiting) && (
          <Empty icon="inbox" title={waiting ? "This request cannot be shown" : "This request is no longer waiting"}>
            <p>{waiting ? <Message>{problem}</Message> : "It was answered, it expired, or its run ended."}</p>
            <a href="#/inbox">Back to the inbox</a>
          </Empty>
        )}
      </article>
    );
  return <Shown loaded={loaded} waiting={waiting} paused={paused} onAnswered={onAnswered} />;
}

function Shown({ loaded, waiting, paused, onAnswered }: Omit<RequestProps, "id" | "budgets"> & { loaded: Loaded }) {
  const { pane, call, isUnread } = useReading();
  const { request } = loaded;
  const particulars = useMemo(() => <Particulars {...loaded} />, [loaded]);
  return (
    <article class={`request ${waiting ? "" : "gone"}`} aria-label="Request">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard. */}
      <div ref={pane} class="request-body" tabIndex={0}>
        <Heading request={request} waiting={waiting} />
        {paused && <Notice>This run is paused. An approval takes effect only once it is resumed.</Notice>}
        <div ref={call} class="particulars">
          {particulars}
        </div>
        <section>
          <h3>Fingerprint</h3>
          <p class="fingerprint mono muted">{request.fingerprint}</p>
        </section>
        <MoreBelow />
      </div>
      <Answers request={request} waiting={waiting} isUnread={isUnread} onAnswered={onAnswered} />
    </article>
  );
}

function Heading({ request, waiting }: { request: RequestView; waiting: boolean }) {
  const left = Date.parse(request.expiresAt) - useNow();
  return (
    <header class="request-head">
      <a class="narrow-only back" href="#/inbox">
        <Icon name="back" />
        Inbox
      </a>
      <div>
        <h2>
          <Text>{toolName(request)}</Text>
        </h2>
        <p class="muted">
          Run <strong>{request.run}</strong> asked at {clockTime(request.createdAt)}
          {request.cwd && (
            <>
              , working in <Text>{request.cwd}</Text>
            </>
          )}
        </p>
      </div>
      {waiting && (
        <span class={`badge ${left < 60_000 ? "deny" : "plain"}`}>
          <Icon name="ask" />
          {span(left)} left
        </span>
      )}
    </header>
  );
}
