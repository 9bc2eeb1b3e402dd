import { useRef, useState } from "preact/hooks";
import type { RunStatus } from "../../../base/run-status.ts";
import type { RecordFilter } from "../../../doors/console/protocol.ts";
import { dayAndTime } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { useKeys } from "../../kit/keys.ts";
import { Text } from "../../text/text.tsx";
import { serverNow } from "../live.ts";

const AGES = { "All time": 0, "Last hour": 3_600_000, "Last day": 86_400_000, "Last 7 days": 604_800_000 };
const SHOWN = { all: undefined, allow: "allow", ask: "ask", deny: "deny", acts: "act" } as const;

export interface Narrowing {
  narrow(change: RecordFilter): void;
}

export function Filters({ filter, runs, narrow }: Narrowing & { filter: RecordFilter; runs: RunStatus[] }) {
  const search = useRef<HTMLInputElement>(null);
  const [age, setAge] = useState(0);
  useKeys({ "/": () => search.current?.focus() });
  const lookBack = (next: number) => {
    setAge(next);
    narrow({ since: next ? Math.round(serverNow() - next) : undefined, until: undefined });
  };
  return (
    <search class="toolbar filters">
      <input
        ref={search}
        type="search"
        aria-label="Search records"
        placeholder="Search tools, arguments, reasons"
        maxLength={200}
        onInput={({ currentTarget }) => narrow({ text: currentTarget.value.trim() || undefined })}
      />
      <fieldset class="segments" aria-label="Show">
        {Object.entries(SHOWN).map(([label, show]) => (
          <button key={label} type="button" aria-pressed={filter.show === show} onClick={() => narrow({ show })}>
            {label}
          </button>
        ))}
      </fieldset>
      <select aria-label="Run" onChange={({ currentTarget }) => narrow({ run: currentTarget.value || undefined })}>
        <option value="">All runs</option>
        {runs.map(({ run }) => (
          <option key={run}>{run}</option>
        ))}
      </select>
      <select aria-label="Time" onChange={({ currentTarget }) => lookBack(Number(currentTarget.value))}>
        {Object.entries(AGES).map(([label, value]) => (
          <option key={label} value={value}>
            {label}
          </option>
        ))}
      </select>
      {filter.rule && (
        <button type="button" title="Remove this filter" onClick={() => narrow({ rule: undefined, code: undefined })}>
          <Text>{`${filter.code} at ${filter.rule}`}</Text>
          <Icon name="deny" />
        </button>
      )}
      {filter.since && filter.until && (
        <button type="button" title="Remove this filter" onClick={() => lookBack(age)}>
          {dayAndTime(filter.since)} to {dayAndTime(filter.until)}
          <Icon name="deny" />
        </button>
      )}
    </search>
  );
}
