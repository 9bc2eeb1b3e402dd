import { useRef, useState } from "preact/hooks";
import type { AlwaysPreview } from "../../../base/always.ts";
import type { RequestView } from "../../../doors/console/protocol.ts";
import { Dialog, ReasonField } from "../../kit/dialog.tsx";
import { toolName } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { useKeys } from "../../kit/keys.ts";
import { useSettled } from "../../kit/settled.ts";
import { Text } from "../../text/text.tsx";
import { approve, previewAlways, reject } from "../api.ts";
import { KillDialog } from "../kill-dialog.tsx";
import { Scope } from "../scopes.tsx";
import { announce, complain } from "../toast.tsx";
import { AlwaysDialog } from "./always.tsx";

const DURATIONS = { "5m": "5 minutes", "15m": "15 minutes", "1h": "1 hour", "8h": "8 hours" };

interface AnswersProps {
  request: RequestView;
  waiting: boolean;
  isUnread(): boolean;
  onAnswered(): void;
}

export function Answers({ request, waiting, isUnread, onAnswered }: AnswersProps) {
  const [dialog, setDialog] = useState<"unread" | "grant" | "reject" | "kill" | undefined>(undefined);
  const [busy, setBusy] = useState(false);
  const [preview, setPreview] = useState<AlwaysPreview | undefined>(undefined);
  const approveButton = useRef<HTMLButtonElement>(null);
  const ready = useSettled() && waiting && !busy;
  const close = () => setDialog(undefined);
  const open = (name: typeof dialog) => () => ready && setDialog(name);
  const tool = `\`${toolName(request)}\``;
  const done = (message: string) => {
    announce(message);
    onAnswered();
  };
  const approveOnce = async () => {
    await approve(request);
    done(`Approved one call of ${tool}.`);
  };
  const pressApprove = () => {
    if (isUnread()) return setDialog("unread");
    setBusy(true);
    approveOnce().catch((error) => {
      complain(error);
      setBusy(false);
    });
  };
  const pressAlways = () => ready && previewAlways(request.id).then(setPreview, complain);
  useKeys({
    A: pressAlways,
    a: () => approveButton.current?.focus(),
    w: () => request.scopes && open("grant")(),
    r: open("reject"),
    x: open("kill"),
  });

  const grant = async (field: (name: string) => string) => {
    const duration = field("duration") as keyof typeof DURATIONS;
    await approve(request, duration);
    done(`Approved ${tool} for ${DURATIONS[duration]}. Runs lists the grant.`);
  };
  const refuse = async (field: (name: string) => string) => {
    await reject(request.id, field("reason"));
    done(`Rejected ${tool}.`);
  };

  return (
    <footer class="answers">
      {waiting || busy ? (
        <>
          <button ref={approveButton} type="button" class="primary" disabled={!ready} onClick={pressApprove}>
            <Icon name="allow" />
            Approve once
          </button>
          {request.scopes && (
            <button type="button" disabled={!ready} onClick={open("grant")}>
              For a while…
            </button>
          )}
          <button type="button" disabled={!ready} onClick={pressAlways}>
            Always allow…
          </button>
          <button type="button" disabled={!ready} onClick={open("reject")}>
            Reject…
          </button>
          <button type="button" class="quiet danger push" disabled={!ready} onClick={open("kill")}>
            Kill run…
          </button>
        </>
      ) : (
        <p role="status">
          This request is no longer waiting: it was answered elsewhere,{" "}
          {request.context !== undefined && "its context changed, "}it expired, or its run ended.{" "}
          <a href="#/inbox">Back to the inbox</a>
        </p>
      )}
      {dialog === "unread" && (
        <Dialog
          title="You have not seen all of this call"
          action={{ label: "Approve anyway", run: approveOnce }}
          onClose={close}
        >
          <p>Some of it is folded, or lies further down. An approval covers that part too.</p>
        </Dialog>
      )}
      {dialog === "grant" && (
        <Dialog title="Approve for a while" action={{ label: "Approve", run: grant }} onClose={close}>
          <GrantTerms request={request} />
        </Dialog>
      )}
      {dialog === "reject" && (
        <Dialog title="Reject this call" action={{ label: "Reject", danger: true, run: refuse }} onClose={close}>
          <ReasonField />
        </Dialog>
      )}
      {preview && !dialog && (
        <AlwaysDialog
          preview={preview}
          unread={isUnread()}
          onAdded={() => done(`Added the rule for ${tool} to the policy.`)}
          onClose={() => setPreview(undefined)}
        />
      )}
      {dialog === "kill" && <KillDialog run={request.run} onClose={close} />}
    </footer>
  );
}

function GrantTerms({ request }: { request: RequestView }) {
  return (
    <>
      <p>
        In run <strong>{request.run}</strong>,{" "}
        <code>
          <Text>{toolName(request)}</Text>
        </code>{" "}
        will not ask again for:
      </p>
      <ul class="covers">
        {request.scopes?.map((scope) => (
          <li key={scope}>
            <Scope scope={scope} />
          </li>
        ))}
      </ul>
      <p class="muted">
        What the policy denies stays denied. A call that spends from a budget, or asks for another reason, still comes
        here. You can revoke this under Runs.
      </p>
      <label class="field">
        For how long
        <select name="duration">
          {Object.entries(DURATIONS).map(([value, label]) => (
            <option key={value} value={value} selected={value === "15m"}>
              {label}
            </option>
          ))}
        </select>
      </label>
    </>
  );
}
