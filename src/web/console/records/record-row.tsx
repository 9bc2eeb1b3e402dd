import { useState } from "preact/hooks";
import { gistOf, leavesOf } from "../../../base/json/leaves.ts";
import type { JsonObject } from "../../../base/json/value.ts";
import type { Outcome, RecordView } from "../../../doors/console/protocol.ts";
import { exactTime, toolName } from "../../kit/format.ts";
import { LabelBadge, VerdictBadge } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";
import { Context } from "../context.tsx";
import { Fields, orderedLeaves, Reasons } from "../fields.tsx";
import { deedOf, OutcomeBadge } from "./wording.tsx";

/** `outcome` is null if none was reported, and absent if that is not known or the record is no admission. */
export function RecordRow({ record, outcome }: { record: RecordView; outcome: Outcome | null | undefined }) {
  const [open, setOpen] = useState(false);
  const { at, run, kind, tool, server, verdict, observed, violations = [], args, labels } = record;
  const gist = args === undefined ? deedOf(record) : gistOf(args, violations);
  const subject = tool === undefined ? server : toolName({ tool, server });
  return (
    <details class="record" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <time class="muted">{exactTime(at)}</time>
        <span>{verdict ? <VerdictBadge verdict={verdict} /> : <span class="badge plain">{kind}</span>}</span>
        <span class="clip what">
          {subject !== undefined && (
            <strong>
              <Text>{subject}</Text>
            </strong>
          )}
          {observed && <span class={`badge ${observed}`}>would {observed}</span>}
          {labels?.map((label) => (
            <LabelBadge key={label} label={label} />
          ))}
          <span class="muted">
            <Text>{gist}</Text>
          </span>
        </span>
        <span class="outcome">
          {outcome !== undefined && <OutcomeBadge outcome={outcome} unreported={record.unreported} />}
        </span>
        <span class="clip muted run">{run && <Text>{run}</Text>}</span>
      </summary>
      {open && <Whole record={record} />}
    </details>
  );
}

function Whole({ record: { args, context, violations = [], ...rest } }: { record: RecordView }) {
  const tone = (rest.observed ?? rest.verdict) === "deny" ? "deny" : "ask";
  const others = Object.entries(rest as unknown as JsonObject).flatMap(([key, value]) => leavesOf(value, key));
  return (
    <div class="record-body">
      <Reasons violations={violations} tone={tone} />
      {args !== undefined && <Fields leaves={orderedLeaves(args, violations)} violations={violations} tone={tone} />}
      {context !== undefined && <Context context={context} violations={violations} />}
      <div class="small">
        <Fields leaves={others} violations={[]} tone={tone} />
      </div>
    </div>
  );
}
