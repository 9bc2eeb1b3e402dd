import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import type { ChainStatus } from "../../../doors/console/protocol.ts";
import { counted, dayAndTime } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { Notice } from "../../kit/parts.tsx";
import { Message } from "../../text/text.tsx";
import { loadChain } from "../api.ts";

/** What `gatelatch verify` would say. */
export function Chain() {
  const [status, setStatus] = useState<ChainStatus | undefined>(undefined);
  const check = (fresh: boolean) => {
    setStatus(undefined);
    loadChain(fresh).then(setStatus, (error) =>
      setStatus({ ok: false, records: 0, faults: [{ message: messageOf(error) }], checkedAt: 0 }),
    );
  };
  useEffect(() => check(false), []);
  if (!status) return <p class="chain muted">Checking the hash chain…</p>;

  const again = (
    <button type="button" class="link" onClick={() => check(true)}>
      Check again
    </button>
  );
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
