import { useMemo } from "preact/hooks";
import { parseWrittenJson } from "../../../base/json/parse.ts";
import type { RecordPage, RecordView } from "../../../doors/console/protocol.ts";
import { loadOutcomes } from "../api.ts";
import { useRepeated } from "../repeat.ts";
import { RecordRow } from "./record-row.tsx";

/** Outcomes are recorded later than their decisions, so they are fetched apart and kept up to date. */
export function RecordRows({ rows }: Pick<RecordPage, "rows">) {
  const positions = rows.map(({ position }) => position).join();
  const records = useMemo(
    () => rows.map(({ position, json }) => ({ position, record: parseWrittenJson(json) as unknown as RecordView })),
    [positions],
  );
  const { value: outcomes } = useRepeated(
    async (signal) => {
      const calls = records
        .filter(({ record }) => record.verdict === "allow")
        .map(({ position, record: { chain, seq } }) => ({ position, chain, seq }));
      while (calls.length > 0) {
        const { outcomes } = await loadOutcomes(calls, signal);
        if (outcomes) return new Map(calls.map(({ position }, index) => [position, outcomes[index]]));
      }
      return undefined;
    },
    [records],
  );
  return (
    <>
      {records.map(({ position, record }) => (
        <RecordRow key={position} record={record} outcome={outcomes?.get(position)} />
      ))}
    </>
  );
}
