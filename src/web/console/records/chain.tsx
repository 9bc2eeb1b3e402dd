import { useEffect } from "preact/hooks";
import type { ChainStatus } from "../../../doors/console/protocol.ts";
import { counted, dayAndTime } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { Notice } from "../../kit/parts.tsx";
import { Message } from "../../text/text.tsx";
import { loadChain } from "../api.ts";
import { useTask } from "../task.ts";

/** What `gatelatch verify` would say. */
export function Chain() {
  const { result: status, problem, start } = useTask<ChainStatus>();
  const check = (fresh: boolean) => void start(() => loadChain(fresh));
  useEffect(() => check(false), []);

  const again = (
    <button type="button" class="link" onClick={() => check(true)}>
      Check again
    </button>
  );
  if (problem)
    return (
      <Notice tone="deny">
        <strong>The hash chain could not be checked.</strong> <Message>{problem}</Message> {again}
      </Notice>
    );
  if (!status) return <p class="chain muted">Checking the hash chain…</p>;
  if (status.ok)
    return (
      <p class="chain muted">
        <span class="allow">
          <Icon name="shield" /> Chain intact
        </span>
        {counted(status.records, "record")} checked {dayAndTime(status.checkedAt)}
        {again}
      </p>
    );
  const drawFault = ({ run, seq, message }: ChainStatus["faults"][number]) => (
    <li>
      <Message>{`${run ? `Run \`${run}\`, record ${seq}: ` : ""}${message}`}</Message>
    </li>
  );
  return (
    <Notice tone="deny">
      <strong>The records cannot be trusted.</strong> {again}
      <ul>{status.faults.map(drawFault)}</ul>
    </Notice>
  );
}
