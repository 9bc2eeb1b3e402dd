import { writeJson } from "../../base/json/write.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { LogEntry } from "../log.ts";
import { BLOCK, Blocks, blockOf, type Shape, summarise } from "./blocks.ts";
import type { Counts, RecordFilter, RecordPage } from "./query.ts";

const PAGE = 50;
const TOP_RULES = 5;
/** How long one answer may spend on blocks that are not in memory yet, in milliseconds. */
const PATIENCE = 150;
/** Each answer tallies the known blocks again. To spend this many times as long on new ones keeps the whole linear. */
const NEW_TO_KNOWN = 4;
const MOST_BARS = 60;
const MINUTE = 60_000;
const STEPS = [1 / 60, 1 / 12, 1 / 4, 1, 5, 15, 30, 60, 180, 360, 720, 1440].map((minutes) => minutes * MINUTE);

/** How far an export has got, and where it ends. */
export interface Cursor {
  after: number;
  through: number;
}

const noCounts = (): Counts => ({ allow: 0, ask: 0, deny: 0 });

function fits({ kind, run, verdict, hits }: Shape, filter: RecordFilter): boolean {
  const { show, rule, code } = filter;
  return (
    kind !== "none" &&
    (filter.run === undefined || run === filter.run) &&
    (show === undefined || (show === "act" ? kind !== "decision" && kind !== "outcome" : verdict === show)) &&
    (rule === undefined || hits.some((hit) => hit.rule === rule && hit.code === code))
  );
}

function emptyPlot(from: number, to: number): RecordPage["plot"] {
  const least = Math.max(1, to - from) / MOST_BARS;
  const longest = STEPS.at(-1) as number;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / longest) * longest;
  const start = Math.floor(from / step) * step;
  return { start, step, bars: Array.from({ length: Math.max(1, Math.ceil((to - start) / step)) }, noCounts) };
}

/** Filters, tallies and pages the records, newest first, with no index in the store for admissions to keep up. */
export class RecordFinder {
  private readonly ledger: Ledger;
  private readonly blocks: Blocks;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
    this.blocks = new Blocks(ledger);
  }

  /** Leaves out outcome records, which only point at decisions. */
  async page(filter: RecordFilter, before = Number.POSITIVE_INFINITY): Promise<RecordPage> {
    const { first, last, firstAt } = await this.extent();
    const until = filter.until ?? this.ledger.clock() + 1;
    const plot = emptyPlot(filter.since ?? Math.min(firstAt || until, until - MINUTE), until);
    const tally: number[] = [];
    const positions: number[] = [];
    const note = (position: number, id: number, at: number) => {
      const { kind, verdict } = this.blocks.shapes[id] as Shape;
      if (kind === "outcome") return;
      tally[id] = (tally[id] ?? 0) + 1;
      const bar = verdict && plot.bars[Math.floor((at - plot.start) / plot.step)];
      if (bar) bar[verdict]++;
      if (position < before && positions.length <= PAGE) positions.push(position);
    };

    const wanted: boolean[] = [];
    const spent = { known: 0, new: 0 };
    let number = blockOf(last);
    for (; number >= blockOf(first); number--) {
      const known = this.blocks.has(number, filter.text, last);
      if (!known && spent.new > Math.max(PATIENCE, spent.known * NEW_TO_KNOWN)) break;
      const started = performance.now();
      await this.scan(number, { first, last }, filter, wanted, note);
      spent[known ? "known" : "new"] += performance.now() - started;
    }
    return {
      progress: (blockOf(last) - number) / (blockOf(last) - blockOf(first) + 1),
      ...this.totals(tally),
      plot,
      rows: (await Promise.all(positions.slice(0, PAGE).map((position) => this.row(position)))).flat(),
      hasOlder: positions.length > PAGE,
    };
  }

  /** The next stretch of an export, oldest first. `next` is what to ask for after it. */
  async stretch(filter: RecordFilter, from?: Cursor): Promise<{ entries: LogEntry[]; next: Cursor | undefined }> {
    const extent = await this.extent();
    const { after, through } = from ?? { after: extent.first - 1, through: extent.last };
    const number = blockOf(after + 1);
    const positions = new Set<number>();
    await this.scan(number, extent, filter, [], (position) => positions.add(position));
    const end = Math.min((number + 1) * BLOCK, through);
    const records = positions.size > 0 ? await this.ledger.store.records({ after, through: end, limit: BLOCK }) : [];
    return {
      entries: records.filter(({ position }) => positions.has(position)).map((stored) => new LogEntry(stored)),
      next: end < through ? { after: end, through } : undefined,
    };
  }

  /** Visits a block's matching records, newest first. `wanted` remembers which shapes fit the filter. */
  private async scan(
    number: number,
    { first, last }: { first: number; last: number },
    filter: RecordFilter,
    wanted: boolean[],
    visit: (position: number, shape: number, at: number) => void,
  ): Promise<void> {
    const found = filter.text === undefined ? undefined : await this.blocks.search(number, filter.text, last);
    // The store searches a block several times faster than it can be read.
    if (found && !found.includes(1)) return;
    const { times, shapes } = await this.blocks.read(number, last);
    const { since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY } = filter;
    for (const shape of this.blocks.shapes.slice(wanted.length)) wanted.push(fits(shape, filter));
    const base = number * BLOCK + 1;
    // What stands before the first position has been pruned since it was read.
    for (let index = BLOCK - 1; index >= Math.max(0, first - base); index--) {
      const id = shapes[index] as number;
      const at = times[index] as number;
      if (wanted[id] && found?.[index] !== 0 && !(at < since || at >= until)) visit(base + index, id, at);
    }
  }

  private totals(tally: number[]): Pick<RecordPage, "total" | "counts" | "rules"> {
    const counts = noCounts();
    const rules = new Map<string, RecordPage["rules"][number]>();
    let total = 0;
    tally.forEach((count, id) => {
      const { verdict, hits } = this.blocks.shapes[id] as Shape;
      total += count;
      if (verdict) counts[verdict] += count;
      for (const hit of hits) {
        const key = `${hit.code} ${hit.rule}`;
        rules.set(key, { ...hit, count: count + (rules.get(key)?.count ?? 0) });
      }
    });
    return { total, counts, rules: [...rules.values()].sort((a, b) => b.count - a.count).slice(0, TOP_RULES) };
  }

  private async extent(): Promise<{ first: number; last: number; firstAt: number }> {
    const [oldest] = await this.ledger.store.records({ after: 0, limit: 1 });
    const last = Math.max(1, await this.ledger.store.lastPosition());
    return { first: oldest?.position ?? 1, last, firstAt: summarise(oldest?.body ?? "").at };
  }

  private async row(position: number): Promise<RecordPage["rows"]> {
    const records = await this.ledger.store.records({ after: position - 1, through: position, limit: 1 });
    return records.map((stored) => ({ position, json: writeJson(new LogEntry(stored).record) }));
  }
}
