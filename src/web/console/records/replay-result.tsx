import { VERDICTS } from "../../../base/decision.ts";
import type { Replayed, ReplayGroup } from "../../../doors/console/protocol.ts";
import { counted, grouped, toolName } from "../../kit/format.ts";
import { VerdictBadge } from "../../kit/parts.tsx";
import { Message, Text } from "../../text/text.tsx";
import { CallLine } from "../earlier-calls.tsx";

const DOUBTS = {
  cut: "was cut in the record",
  masked: "was masked in the record",
  dns: "names a host that was refused for its address, and no name is looked up",
  history: "needs an earlier call to have succeeded",
  pin: "may have been refused by a pinned schema",
};

/** What the draft lets through comes first, since that is what can do harm. */
const rankOf = (group: ReplayGroup) => (group.kind === "changed" ? VERDICTS.indexOf(group.after) : VERDICTS.length);

function reasonOf(group: ReplayGroup): string {
  if (group.kind === "unjudged") return `\`${group.field}\` ${DOUBTS[group.why]}.`;
  const [violation] = group.violations;
  if (!violation) return "A person no longer has to approve it.";
  return group.after === "allow" ? `No longer: ${violation.message}` : violation.message;
}

export function ReplayResult({ result: { totals, groups, ungrouped } }: { result: Replayed }) {
  const { decisions, changed, same, unjudged, skipped } = totals;
  return (
    <section class="card replayed" aria-label="What would change">
      <header class="card-head">
        <h2>
          {grouped(changed)} of {counted(decisions, "decision")} would change
        </h2>
        <span class="muted">
          {grouped(same)} would not{unjudged > 0 && `, ${grouped(unjudged)} cannot be judged`}
          {skipped > 0 && `, ${grouped(skipped)} did not depend on the policy alone`}
        </span>
      </header>
      <ul>{groups.toSorted((a, b) => rankOf(a) - rankOf(b)).map(drawGroup)}</ul>
      <p class="muted">
        {ungrouped > 0 && `${grouped(ungrouped)} more fit no group. `}
        Paths are followed on the gate’s disk as it is now, every host name counts as public, and budgets start empty.
        Flows, order, pins and run state are not replayed.
      </p>
    </section>
  );
}

function drawGroup(group: ReplayGroup) {
  return (
    <li>
      <p class="toolbar">
        <VerdictBadge verdict={group.before} />→
        {group.kind === "changed" ? (
          <VerdictBadge verdict={group.after} />
        ) : (
          <span class="badge plain">cannot be judged</span>
        )}
        <strong>
          <Text>{toolName(group)}</Text>
        </strong>
        <span class="muted push">{counted(group.count, "call")}</span>
      </p>
      <Message>{reasonOf(group)}</Message>
      <div class="examples">
        {group.examples.map((example) => (
          <CallLine key={`${example.run} ${example.seq}`} {...example} />
        ))}
      </div>
    </li>
  );
}
