import { useState } from "preact/hooks";
import type { AdmittedCall, OpenOutcomes } from "../../../doors/console/protocol.ts";
import { counted, grouped, toolName } from "../../kit/format.ts";
import { Empty, Fold } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";
import { loadUnknownOutcomes } from "../api.ts";
import { CallLine } from "../earlier-calls.tsx";
import { Problem } from "../problem.tsx";
import { useRepeated } from "../repeat.ts";
import { OutcomeBadge } from "./wording.tsx";

const [FIRST_SHOWN, MOST_SHOWN] = [100, 2000];

export function Outcomes() {
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const { value, problem } = useRepeated((signal) => loadUnknownOutcomes(limit, signal), [limit]);
  return (
    <>
      <header>
        <h1>Unknown outcomes</h1>
        <p class="muted">
          These calls were let through, and nothing says whether they took effect. To find out,{" "}
          <a href="#/records/reconcile">reconcile a file</a> from the other system.
        </p>
      </header>
      <Problem>{problem}</Problem>
      {!value && !problem && (
        <p class="muted" role="status">
          Reading the records…
        </p>
      )}
      {value?.total === 0 && (
        <Empty icon="shield" title="No outcome is unknown">
          <p>A call appears here while it runs, and stays if its reply is lost or its door dies.</p>
        </Empty>
      )}
      {value && (
        <>
          <Calls
            title="Spent an approval or a budget"
            total={value.spending}
            calls={value.calls.slice(0, value.spending)}
          />
          <Calls title="Spent nothing" total={value.total - value.spending} calls={value.calls.slice(value.spending)} />
          {value.calls.length < value.total && limit < MOST_SHOWN && (
            <Fold onOpen={() => setLimit(MOST_SHOWN)}>Show more</Fold>
          )}
          {value.unreported.total > 0 && (
            <p class="muted">
              Not listed: {counted(value.unreported.total, "call")} through hooks, which report no outcome. Of those,{" "}
              {grouped(value.unreported.spending)} spent an approval or a budget.
            </p>
          )}
        </>
      )}
    </>
  );
}

function authorityOf({ approvedBy, spent = {} }: AdmittedCall): string {
  const amounts = Object.entries(spent).map(([budget, amount]) => `Spent ${grouped(amount)} of ${budget}.`);
  return [...(approvedBy === undefined ? [] : [`Approved by ${approvedBy}.`]), ...amounts].join(" ");
}

function Calls({ title, total, calls }: { title: string; total: number; calls: OpenOutcomes["calls"] }) {
  if (total === 0) return null;
  const drawCall = (call: OpenOutcomes["calls"][number]) => (
    <li>
      <span>
        <OutcomeBadge outcome={call.outcome} />
      </span>
      <div>
        <CallLine name={toolName(call)} {...call} />
        <p class="muted">
          <Text>{authorityOf(call)}</Text>
        </p>
      </div>
    </li>
  );
  return (
    <section class="card" aria-label={title}>
      <header class="card-head">
        <h2>{title}</h2>
        <span class="muted">
          {calls.length < total && `${grouped(calls.length)} of `}
          {counted(total, "call")}, newest first
        </span>
      </header>
      <ul class="calls">{calls.map(drawCall)}</ul>
    </section>
  );
}
