import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import type { RunStatus } from "../../../base/run-status.ts";
import type { RecordFilter, RecordPage } from "../../../doors/console/protocol.ts";
import { counted } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { Empty } from "../../kit/parts.tsx";
import { exportRecords, loadRecords } from "../api.ts";
import { Problem } from "../problem.tsx";
import { complain } from "../toast.tsx";
import { Chain } from "./chain.tsx";
import { Figures } from "./figures.tsx";
import { Filters } from "./filters.tsx";
import { RecordRows } from "./record-rows.tsx";

const PAUSE_IN_TYPING = 120;

/** Asks again until the whole ledger is accounted for, showing what is known meanwhile. */
function useRecords(filter: RecordFilter, before: number | undefined): { page?: RecordPage; problem?: string } {
  const [state, setState] = useState<{ page?: RecordPage; problem?: string }>({});
  useEffect(() => {
    const stale = new AbortController();
    const load = async () => {
      for (let progress = 0; progress < 1; ) {
        const page = await loadRecords(filter, before, stale.signal);
        if (stale.signal.aborted) return;
        setState({ page });
        progress = page.progress;
      }
    };
    const fail = (error: unknown) => stale.signal.aborted || setState({ problem: messageOf(error) });
    const timer = setTimeout(() => load().catch(fail), filter.text ? PAUSE_IN_TYPING : 0);
    return () => {
      clearTimeout(timer);
      stale.abort();
    };
  }, [filter, before]);
  return state;
}

export function Records({ runs }: { runs: RunStatus[] }) {
  const [filter, setFilter] = useState<RecordFilter>({});
  /** Where each page after the first starts. */
  const [trail, setTrail] = useState<number[]>([]);
  const { page, problem } = useRecords(filter, trail.at(-1));
  const narrow = (change: RecordFilter) => {
    setFilter({ ...filter, ...change });
    setTrail([]);
  };
  return (
    <>
      <header class="page-head">
        <div>
          <h1>Records</h1>
          <Chain />
        </div>
        <div class="toolbar">
          <button type="button" class="quiet" onClick={() => narrow({})}>
            Refresh
          </button>
          <ExportButton filter={filter} format="jsonl" label="JSON Lines" />
          <ExportButton filter={filter} format="csv" label="CSV" />
        </div>
      </header>
      <Filters filter={filter} runs={runs} narrow={narrow} />
      <Problem>{problem}</Problem>
      {page && page.total === 0 && page.progress === 1 && (
        <Empty icon="search" title="No records match">
          <p>Every decision, approval and change to a run is recorded. Try fewer filters.</p>
        </Empty>
      )}
      {page && (page.total > 0 || page.progress < 1) && (
        <>
          <Figures page={page} narrow={narrow} />
          <section class="card" aria-label="Records, newest first">
            <header class="card-head">
              <h2>{counted(page.total, "record")}</h2>
              <span class="muted" role="status">
                {page.progress < 1 ? `so far; ${Math.floor(page.progress * 100)}% read` : "newest first"}
              </span>
            </header>
            <RecordRows rows={page.rows} />
          </section>
          {(page.hasOlder || trail.length > 0) && (
            <div class="toolbar pager">
              <button type="button" disabled={trail.length === 0} onClick={() => setTrail(trail.slice(0, -1))}>
                Newer
              </button>
              <button
                type="button"
                disabled={!page.hasOlder}
                onClick={() => setTrail([...trail, page.rows.at(-1)?.position ?? 0])}
              >
                Older
              </button>
            </div>
          )}
        </>
      )}
    </>
  );
}

function ExportButton({ filter, format, label }: { filter: RecordFilter; format: "jsonl" | "csv"; label: string }) {
  const [busy, setBusy] = useState(false);
  const save = async () => {
    const href = URL.createObjectURL(await exportRecords(filter, format));
    Object.assign(document.createElement("a"), { href, download: `gatelatch-records.${format}` }).click();
    URL.revokeObjectURL(href);
  };
  const start = async () => {
    setBusy(true);
    await save().catch(complain);
    setBusy(false);
  };
  return (
    <button type="button" disabled={busy} aria-label={`Export ${label}`} onClick={start}>
      <Icon name="download" />
      {busy ? "Exporting…" : label}
    </button>
  );
}
