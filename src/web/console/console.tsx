import { useEffect, useState } from "preact/hooks";
import type { Snapshot } from "../../doors/console/protocol.ts";
import { Icon } from "../kit/icon.tsx";
import { useKeys } from "../kit/keys.ts";
import { Notice } from "../kit/parts.tsx";
import { TopBar } from "../kit/top-bar.tsx";
import { Message } from "../text/text.tsx";
import { Workbench } from "../workbench/workbench.tsx";
import { pauseAll, resumeAll, signOut } from "./api.ts";
import { Inbox } from "./inbox/inbox.tsx";
import { useLive } from "./live.ts";
import { Pins } from "./pins/pins.tsx";
import { History } from "./records/history.tsx";
import { go, useRoute } from "./route.ts";
import { Runs } from "./runs/runs.tsx";
import { useSession } from "./session.ts";
import { Shortcuts } from "./shortcuts.tsx";
import { SignIn, useSignInLink } from "./sign-in.tsx";
import { complain, Toasts } from "./toast.tsx";

const PAGES = { inbox: "Inbox", runs: "Runs", records: "Records", workbench: "Workbench", pins: "Pins" } as const;
type Page = keyof typeof PAGES;
const PAGE_NAMES = Object.keys(PAGES) as Page[];

export function Console() {
  const link = useSignInLink();
  const session = useSession();
  const [first, id] = useRoute();
  const page = PAGE_NAMES.find((name) => name === first) ?? "inbox";
  useKeys(Object.fromEntries(PAGE_NAMES.map((name, index) => [index + 1, () => go(name)])));
  if (link.busy) return <TopBar />;
  if (session) return <SignedIn key={session.token} page={page} id={id} />;
  return (
    <>
      <TopBar nav={<Tabs page={page} counts={{}} />} />
      {page === "workbench" ? <Workbench /> : <SignIn linkProblem={link.problem} />}
    </>
  );
}

function SignedIn({ page, id }: { page: Page; id: string | undefined }) {
  const { snapshot, problem } = useLive();
  const [helping, setHelping] = useState(false);
  const counts = { inbox: snapshot?.requests.length ?? 0, pins: snapshot?.pins.waiting ?? 0 };
  const waiting = counts.inbox + counts.pins;
  useKeys({ "?": () => setHelping(true) });
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${PAGES[page]} · Gatelatch`;
  }, [waiting, page]);

  return (
    <>
      <TopBar nav={<Tabs page={page} counts={counts} />}>
        {snapshot && <StopButton key={snapshot.allPaused} stopped={snapshot.allPaused} />}
        <button type="button" class="quiet square wide-only" title="Keyboard" onClick={() => setHelping(true)}>
          <Icon name="keys" />
        </button>
        <button type="button" class="quiet square" title="Sign out" onClick={signOut}>
          <Icon name="out" />
        </button>
      </TopBar>
      <Banners snapshot={snapshot} problem={problem} />
      {page === "inbox" && snapshot && <Inbox snapshot={snapshot} id={id} />}
      {page === "runs" && snapshot && <Runs snapshot={snapshot} />}
      {page === "records" && <History view={id} runs={snapshot?.runs ?? []} />}
      {page === "pins" && snapshot && <Pins stamp={snapshot.pins.stamp} />}
      {page === "workbench" && <Workbench />}
      {helping && <Shortcuts onClose={() => setHelping(false)} />}
      <Toasts />
    </>
  );
}

function Tabs({ page, counts }: { page: Page; counts: Partial<Record<Page, number>> }) {
  return (
    <nav class="tabs" aria-label="Pages">
      {PAGE_NAMES.map((name) => (
        <a key={name} href={`#/${name}`} aria-current={name === page ? "page" : undefined}>
          <Icon name={name} />
          {PAGES[name]}
          {Boolean(counts[name]) && <span class="count">{counts[name]}</span>}
        </a>
      ))}
    </nav>
  );
}

/** Stopping takes one click. Resuming is elsewhere, so that a double click cannot undo it. */
function StopButton({ stopped }: { stopped: boolean }) {
  return (
    <button type="button" class="danger" disabled={stopped} onClick={() => pauseAll().catch(complain)}>
      <Icon name="stop" />
      {stopped ? "Stopped" : "Stop everything"}
    </button>
  );
}

function Banners({ snapshot, problem }: { snapshot: Snapshot | undefined; problem: string | undefined }) {
  return (
    <aside class="banners" aria-label="State of the gate">
      {problem && (
        <Notice tone="deny">
          <span>
            <Message>{problem}</Message> What you see may be out of date.
          </span>
        </Notice>
      )}
      {snapshot?.allPaused && (
        <Notice>
          <span>
            <strong>Everything is stopped.</strong> No call can start, in any run, new ones included.
          </span>
          <button type="button" onClick={() => resumeAll().catch(complain)}>
            <Icon name="play" />
            Resume everything
          </button>
        </Notice>
      )}
    </aside>
  );
}
