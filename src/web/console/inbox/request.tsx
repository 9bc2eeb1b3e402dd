import { useEffect, useMemo, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { leavesOf } from "../../../base/json/leaves.ts";
import type { CurrentFile, RequestView } from "../../../doors/console/protocol.ts";
import { clockTime, span, toolName } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { MoreBelow } from "../../kit/more-below.tsx";
import { Empty, Notice } from "../../kit/parts.tsx";
import { misleads } from "../../text/pieces.ts";
import { Message, Text } from "../../text/text.tsx";
import { loadCurrentFile, loadRequest } from "../api.ts";
import { Fields, orderedLeaves, Reasons } from "../fields.tsx";
import { useNow } from "../live.ts";
import { Answers } from "./answers.tsx";
import { type Change, changeOf } from "./change.ts";
import { Diff } from "./diff.tsx";
import { Charges, PathNote, Reach } from "./reach.tsx";

interface RequestProps {
  id: string;
  waiting: boolean;
  paused: boolean;
  /** Changes when a budget does. */
  budgets: string;
  onAnswered(): void;
}

interface Loaded {
  request: RequestView;
  change?: Change | undefined;
  file?: CurrentFile | undefined;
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
  return (
    <article class={`request ${waiting ? "" : "gone"}`} aria-label="Request">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard. */}
      <div class="request-body" tabIndex={0}>
        <Heading request={loaded.request} waiting={waiting} />
        {paused && <Notice>This run is paused. An approval takes effect only once it is resumed.</Notice>}
        <Particulars loaded={loaded} />
        <MoreBelow />
      </div>
      <Answers request={loaded.request} waiting={waiting} onAnswered={onAnswered} />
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

function Particulars({ loaded }: { loaded: Loaded }) {
  return useMemo(() => {
    const { request, change, file } = loaded;
    const { args, cwd = "", context, violations } = request;
    const leaves = orderedLeaves(args, violations).filter(([path]) => path !== "args");
    const contextLeaves = context === undefined ? [] : leavesOf(context, "context");
    const drawn = new Set(change?.fields);
    const asked = new Set(violations.map(({ field }) => field));
    const inDiff = leaves.filter(([path]) => drawn.has(path) && !asked.has(path));
    const listed = leaves.filter(([path]) => !drawn.has(path) || asked.has(path));
    const suspect = [toolName(request), cwd, ...leaves.flat(), ...contextLeaves.flat()].some((part) =>
      misleads(String(part)),
    );
    return (
      <>
        <Reasons violations={violations} tone="ask" />
        {suspect && (
          <Notice tone="deny">This call holds invisible or look-alike characters. Each is marked with its code.</Notice>
        )}
        <section>
          <h3>Arguments</h3>
          {leaves.length === 0 && <p class="muted">None.</p>}
          <Fields
            leaves={listed}
            violations={violations}
            tone="ask"
            note={(value) => <PathNote paths={request.paths} value={value} />}
          />
        </section>
        <Charges charges={request.charges} />
        {change && (
          <section>
            <h3>Change</h3>
            <Diff change={change} file={file} />
            <details>
              <summary>The arguments behind this change, as sent</summary>
              <Fields leaves={inDiff} violations={[]} tone="ask" />
            </details>
          </section>
        )}
        {contextLeaves.length > 0 && (
          <section>
            <h3>Context, from the agent’s host</h3>
            <Fields leaves={contextLeaves} violations={violations} tone="ask" />
          </section>
        )}
        <Reach request={request} values={new Set(listed.map(([, value]) => value))} />
        <section>
          <h3>Fingerprint</h3>
          <p class="fingerprint mono muted">{request.fingerprint}</p>
        </section>
      </>
    );
  }, [loaded]);
}
