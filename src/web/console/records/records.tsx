import { useEffect, useRef, useState } from "preact/hooks";
import { VERDICTS } from "../../../base/decision.ts";
import { messageOf } from "../../../base/errors.ts";
import type { RecordFilter, RecordPage, RunView } from "../../../doors/console/protocol.ts";
import { counted, dayAndTime, grouped } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { useKeys } from "../../kit/keys.ts";
import { Empty, Meter, Notice } from "../../kit/parts.tsx";
import { Message, Text } from "../../text/text.tsx";
import { exportRecords, loadRecords } from "../api.ts";
import { serverNow } from "../live.ts";
import { complain } from "../toast.tsx";
import { Chain } from "./chain.tsx";
import { Plot } from "./plot.tsx";
import { RecordRow } from "./record-row.tsx";

const AGES = { "All time": 0, "Last hour": 3_600_000, "Last day": 86_400_000, "Last 7 days": 604_800_000 };
const SHOWN = { all: undefined, allow: "allow", ask: "ask", deny: "deny", acts: "act" } as const;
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

export function Records({ runs }: { runs: RunView[] }) {
  const [filter, setFilter] = useState<RecordFilter>({});
  /** Where each page after the first starts. */
  const [trail, setTrail] = useState<number[]>([]);
  const { page, problem } = useRecords(filter, trail.at(-1));
  const narrow = (change: RecordFilter) => {
    setFilter({ ...filter, ...change });
    setTrail([]);
  };
  return (
    <main class="page records">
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
      {problem && (
        <Notice tone="deny">
          <Message>{problem}</Message>
        </Notice>
      )}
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
            {page.rows.map(({ position, json }) => (
              <RecordRow key={position} json={json} />
            ))}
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
    </main>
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

interface Narrowing {
  narrow(change: RecordFilter): void;
}

function Filters({ filter, runs, narrow }: Narrowing & { filter: RecordFilter; runs: RunView[] }) {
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

function Figures({ page: { counts, plot, rules }, narrow }: Narrowing & { page: RecordPage }) {
  if (VERDICTS.every((verdict) => counts[verdict] === 0)) return null;
  return (
    <div class="figures">
      <section class="card">
        <header class="card-head">
          <h2>Verdicts over time</h2>
          <p class="legend">
            {VERDICTS.map((verdict) => (
              <span key={verdict} class={verdict}>
                <strong>{grouped(counts[verdict])}</strong> {verdict}
              </span>
            ))}
          </p>
        </header>
        <Plot plot={plot} onPick={(since, until) => narrow({ since, until })} />
      </section>
      <section class="card">
        <header class="card-head">
          <h2>Most-hit rules</h2>
        </header>
        {rules.length === 0 && <p class="muted padded">No rule asked or refused.</p>}
        <ul class="rules">
          {rules.map(({ rule, code, count }) => (
            <li key={`${rule} ${code}`}>
              <button type="button" onClick={() => narrow({ rule, code })}>
                <span class="clip">
                  <span class="mono">{code}</span>{" "}
                  <span class="muted">
                    <Text>{rule}</Text>
                  </span>
                </span>
                <strong>{grouped(count)}</strong>
                <Meter parts={[[code === "needs_human" ? "ask" : "deny", count / (rules[0]?.count ?? 1)]]} />
              </button>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}
