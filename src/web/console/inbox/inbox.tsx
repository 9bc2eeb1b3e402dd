import { useLayoutEffect, useRef } from "preact/hooks";
import type { RequestSummary, Snapshot } from "../../../doors/console/protocol.ts";
import { span, toolName } from "../../kit/format.ts";
import { useKeys } from "../../kit/keys.ts";
import { Empty } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";
import { useNow } from "../live.ts";
import { swap } from "../route.ts";
import { Request } from "./request.tsx";

const showsBothPanes = () => matchMedia("(min-width: 861px)").matches;

/** The address names the request on show, so nothing that happens to the list can put another in its place. */
export function Inbox({ snapshot: { requests, runs }, id }: { snapshot: Snapshot; id: string | undefined }) {
  const answered = useRef(new Set<string>()).current;
  const open = requests.filter((request) => !answered.has(request.id));
  const index = open.findIndex((request) => request.id === id);
  const show = (request: RequestSummary | undefined) => request && swap("inbox", request.id);
  const first = open[0];
  useLayoutEffect(() => {
    if (!id && showsBothPanes()) show(first);
  }, [id, first?.id]);
  useKeys({ j: () => show(open[index + 1]), k: () => show(open[index - 1]) });

  const moveOn = () => {
    answered.add(id as string);
    // The answer may come back after the person has opened another request.
    if (!location.hash.endsWith(`/${id}`)) return;
    const next = open[index + 1] ?? open[index - 1];
    if (next) show(next);
    else swap("inbox");
  };

  if (!id && !first)
    return (
      <main class="page">
        <h1 class="unseen">Inbox</h1>
        <Empty icon="inbox" title="Nothing is waiting">
          <p>When a policy asks for a person, the call appears here at once. It does not run until you approve it.</p>
        </Empty>
      </main>
    );
  return (
    <main class={`inbox ${id ? "opened" : ""}`}>
      <h1 class="unseen">Inbox</h1>
      <div class="queue">
        <h2>
          Waiting <span class="muted">{open.length}</span>
        </h2>
        <ul>
          {open.map((request) => (
            <Entry key={request.id} request={request} current={request.id === id} />
          ))}
        </ul>
      </div>
      {id && (
        <Request
          key={id}
          id={id}
          waiting={index >= 0}
          budgets={JSON.stringify(runs.map(({ budgets }) => budgets))}
          paused={runs.find(({ run }) => run === open[index]?.run)?.state === "paused"}
          onAnswered={moveOn}
        />
      )}
    </main>
  );
}

function Entry({ request, current }: { request: RequestSummary; current: boolean }) {
  const link = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => {
    if (current) link.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  return (
    <li>
      <a ref={link} href={`#/inbox/${request.id}`} aria-current={current || undefined}>
        <strong class="clip">
          <Text>{toolName(request)}</Text>
        </strong>
        <span class="muted time">{span(Date.parse(request.expiresAt) - useNow())}</span>
        <span class="clip gist">
          <Text>{request.gist}</Text>
        </span>
        <span class="clip muted run">{request.run}</span>
      </a>
    </li>
  );
}
