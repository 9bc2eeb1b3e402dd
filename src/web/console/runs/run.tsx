import { useState } from "preact/hooks";
import type { RunStatus } from "../../../base/run-status.ts";
import type { HeldLabels } from "../../../doors/console/protocol.ts";
import { Dialog, ReasonField } from "../../kit/dialog.tsx";
import { dayAndTime, grouped, span, toolName } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { Meter, type Tone } from "../../kit/parts.tsx";
import { Message, Text } from "../../text/text.tsx";
import { clip, pause, restart, resume, revoke, unclip } from "../api.ts";
import { KillDialog } from "../kill-dialog.tsx";
import { useNow } from "../live.ts";
import { Scope } from "../scopes.tsx";
import { announce, complain } from "../toast.tsx";
import { Conversations } from "./conversations.tsx";

const STATES: Record<RunStatus["state"], [Tone, string]> = {
  live: ["allow", "live"],
  paused: ["ask", "paused"],
  killed: ["deny", "killed"],
  lease_expired: ["plain", "lease expired"],
  deadline_exceeded: ["plain", "past its deadline"],
};

export const isDead = ({ state }: RunStatus): boolean => state !== "live" && state !== "paused";

/** The second half of a double click would land on whatever the first half has put under the pointer. */
const firstClick = (act: () => Promise<unknown>) => (event: MouseEvent) => event.detail > 1 || act().catch(complain);

const TimeLeft = ({ until }: { until: string }) => <>{span(Date.parse(until) - useNow())}</>;

export function Run({ run, held, allPaused }: { run: RunStatus; held: HeldLabels | undefined; allPaused: boolean }) {
  const [tone, state] = STATES[run.state];
  return (
    <section class={`card run ${isDead(run) ? "ended" : ""}`} aria-label={run.run}>
      <header>
        <div>
          <h2>
            <span class="mono">{run.run}</span>
            <span class={`badge ${tone}`}>{state}</span>
            {run.pending > 0 && (
              <a class="badge ask" href="#/inbox">
                {run.pending} waiting
              </a>
            )}
          </h2>
          <p class="muted dotted">
            <span>Started {dayAndTime(run.startedAt)}</span>
            {run.supervised && <span>Supervised</span>}
            {run.leaseEndsAt && (
              <span>
                Lease ends in <TimeLeft until={run.leaseEndsAt} />
              </span>
            )}
            {run.deadline && !isDead(run) && (
              <span>
                Deadline in <TimeLeft until={run.deadline} />
              </span>
            )}
            {run.policy && <Text>{run.policy}</Text>}
          </p>
        </div>
        <Controls run={run} allPaused={allPaused} />
      </header>
      {run.why && (
        <p class="why">
          <Message>{run.why}</Message>
        </p>
      )}
      {!isDead(run) && held && <Conversations held={held} />}
      {!isDead(run) && <Holdings run={run} />}
    </section>
  );
}

function Controls({ run, allPaused }: { run: RunStatus; allPaused: boolean }) {
  const [dialog, setDialog] = useState<"clip" | "kill" | "restart" | undefined>(undefined);
  const close = () => setDialog(undefined);
  const name = run.run;
  const paused = run.state === "paused";
  const toggle = async () => {
    const stillHeld = await (paused ? resume(name) : pause(name));
    if (stillHeld) announce(stillHeld, "ask");
  };
  return (
    <div class="toolbar">
      {isDead(run) ? (
        <button type="button" onClick={() => setDialog("restart")}>
          Restart…
        </button>
      ) : (
        <>
          <button type="button" disabled={allPaused} onClick={firstClick(toggle)}>
            <Icon name={paused ? "play" : "pause"} />
            {paused ? "Resume" : "Pause"}
          </button>
          <button type="button" onClick={() => setDialog("clip")}>
            Clip…
          </button>
          <button type="button" class="danger" onClick={() => setDialog("kill")}>
            Kill…
          </button>
        </>
      )}
      {dialog === "kill" && <KillDialog run={name} onClose={close} />}
      {dialog === "restart" && (
        <Dialog title={`Restart ${name}?`} action={{ label: "Restart", run: () => restart(name) }} onClose={close}>
          <p>
            A new run takes this name, with none of the old one’s approvals, grants or credentials. The agent must
            connect again.
          </p>
        </Dialog>
      )}
      {dialog === "clip" && (
        <Dialog
          title={`Take a tool from ${name}`}
          action={{ label: "Clip", run: (field) => clip(name, field("tool"), field("reason")) }}
          onClose={close}
        >
          <label class="field">
            Tool <span class="muted">(NAME or SERVER/NAME; runs under this one lose it too)</span>
            <input name="tool" class="mono" required autocomplete="off" autocapitalize="off" />
          </label>
          <ReasonField />
        </Dialog>
      )}
    </div>
  );
}

function Holdings({ run: { run, budgets, grants, approvals, clipped } }: { run: RunStatus }) {
  const takeBack = (id: string) => (
    <button type="button" class="quiet" onClick={firstClick(() => revoke(id).then(() => announce("Revoked.")))}>
      Revoke
    </button>
  );
  return (
    <ul class="holdings">
      {budgets.map(({ name, limit, per, left }) => (
        <li key={`budget ${name}`}>
          <span class="kind">Budget</span>
          <span>
            <code>{name}</code> has {grouped(left)} left of {grouped(limit)} per {per}
          </span>
          <Meter parts={[["accent", Number(left) / Number(limit)]]} />
        </li>
      ))}
      {[...grants, ...approvals.map((approval) => ({ ...approval, scopes: undefined }))].map((permission) => (
        <li key={permission.id}>
          <span class="kind">{permission.scopes ? "Grant" : "Approval"}</span>
          <span class="dotted">
            <code>
              <Text>{toolName(permission)}</Text>
            </code>
            {permission.scopes?.map((scope) => (
              <span key={scope}>
                <Scope scope={scope} />
              </span>
            )) ?? <span>One call, not yet made</span>}
            <span class="muted">
              <TimeLeft until={permission.expiresAt} /> left
            </span>
          </span>
          {takeBack(permission.id)}
        </li>
      ))}
      {clipped.map((tool) => (
        <li key={`clip ${tool}`}>
          <span class="kind">Clipped</span>
          <span>
            <code>
              <Text>{tool}</Text>
            </code>
          </span>
          <button type="button" class="quiet" onClick={firstClick(() => unclip(run, tool))}>
            Give back
          </button>
        </li>
      ))}
    </ul>
  );
}
