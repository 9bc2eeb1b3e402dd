import { useMemo, useState } from "preact/hooks";
import { gistOf, leavesOf } from "../../../base/json/leaves.ts";
import { parseWrittenJson } from "../../../base/json/parse.ts";
import type { JsonObject } from "../../../base/json/value.ts";
import type { RecordView } from "../../../doors/console/protocol.ts";
import { exactTime, toolName } from "../../kit/format.ts";
import { VerdictBadge } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";
import { Fields, orderedLeaves, Reasons } from "../fields.tsx";

export function RecordRow({ json }: { json: string }) {
  const record = useMemo(() => parseWrittenJson(json) as unknown as RecordView, [json]);
  const [open, setOpen] = useState(false);
  const { at, run, kind, tool, server, verdict, observed, violations = [], args, by, reason } = record;
  const gist = args === undefined ? [by && `by ${by}`, reason].filter(Boolean).join(": ") : gistOf(args, violations);
  return (
    <details class="record" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <time class="muted">{exactTime(at)}</time>
        <span>{verdict ? <VerdictBadge verdict={verdict} /> : <span class="badge plain">{kind}</span>}</span>
        <span class="clip what">
          {tool !== undefined && (
            <strong>
              <Text>{toolName({ tool, server })}</Text>
            </strong>
          )}
          {observed && <span class={`badge ${observed}`}>would {observed}</span>}
          <span class="muted">
            <Text>{gist}</Text>
          </span>
        </span>
        <span class="clip muted run">{run && <Text>{run}</Text>}</span>
      </summary>
      {open && <Whole record={record} />}
    </details>
  );
}

function Whole({ record: { args, violations = [], ...rest } }: { record: RecordView }) {
  const tone = (rest.observed ?? rest.verdict) === "deny" ? "deny" : "ask";
  const others = Object.entries(rest as unknown as JsonObject).flatMap(([key, value]) => leavesOf(value, key));
  return (
    <div class="record-body">
      <Reasons violations={violations} tone={tone} />
      {args !== undefined && <Fields leaves={orderedLeaves(args, violations)} violations={violations} tone={tone} />}
      <div class="small">
        <Fields leaves={others} violations={[]} tone={tone} />
      </div>
    </div>
  );
}
