import type { Period } from "../../base/call.ts";
import { addDecimals, compareDecimals, subtractDecimals } from "../../base/decimal.ts";

import { WINDOWS } from "../budgets.ts";
import { GATE } from "../chain.ts";
import type { Image } from "../image.ts";
import { paced } from "../paced.ts";
import type { Spending } from "../tables.ts";
import { edited, type Mismatch, type Noted, type RowCheck } from "./check.ts";

// A record names the budget that it spent from, and not the period or the run, which a policy's edit can change. So a
// spend is held against every stored total that could have taken it. Nearly always there is one.

const PERIODS = ["minute", "hour", "day"] as const;

const sum = (amounts: readonly string[]) => amounts.reduce(addDecimals, "0");

class Total {
  readonly key: string;
  readonly budget: string;
  readonly chain: string;
  readonly held: string;
  /** The time of its last spend. */
  readonly until: number;
  /** Spends up to this time may have left it. */
  readonly forgets: number;
  /** All that only this total can have taken. */
  taken = "0";
  /** Whether it may have taken more than that. */
  isShared = false;
  private readonly entries: Spending;
  /** For each entry, the recorded spends that must be in it or in a later one. */
  private readonly due: string[];

  constructor(key: string, entries: Spending) {
    const scope = key.slice(0, key.indexOf("/"));
    const window = PERIODS.some((period) => period === scope) ? WINDOWS[scope as Period] : undefined;
    this.key = key;
    this.budget = key.slice(scope.length + 1);
    this.chain = window ? GATE : scope;
    this.entries = entries;
    this.due = entries.map(() => "0");
    this.held = sum(entries.map(([, amount]) => amount));
    this.until = entries.at(-1)?.[0] ?? Number.NEGATIVE_INFINITY;
    this.forgets = this.until - (window ?? WINDOWS.run);
  }

  take(at: number, amount: string): void {
    this.taken = addDecimals(this.taken, amount);
    if (at <= this.forgets) return;
    const index = this.entries.findIndex(([last]) => last >= at);
    this.due[index] = addDecimals(this.due[index] as string, amount);
  }

  /** What it holds beyond its due, or undefined if from some time on it holds less. */
  spare(): string | undefined {
    let spare = "0";
    for (const [index, [, amount]] of [...this.entries.entries()].reverse()) {
      spare = subtractDecimals(addDecimals(spare, amount), this.due[index] as string);
      if (spare.startsWith("-") || amount.startsWith("-")) return undefined;
    }
    return spare;
  }
}

/** Finds a budget's total that has lost recorded spends, or holds some that were never made. */
export class Spends implements RowCheck {
  private readonly image: Image;
  private readonly totals = new Map<string, Total>();
  private readonly parents = new Map<string, string | undefined>();
  /** Spends that any of several totals may have taken. */
  private readonly pools = new Map<string, { totals: Total[]; due: string }>();
  /** For each budget, its last spend that no total can have taken. */
  private readonly lost = new Map<string, Noted>();

  constructor(image: Image) {
    this.image = image;
  }

  async gather(): Promise<void> {
    for await (const { key, row } of paced(this.image.entries("spending"))) this.totals.set(key, new Total(key, row));
    for await (const { row } of paced(this.image.entries("run"))) this.parents.set(row.id, row.parent);
  }

  note(record: Noted): void {
    if (record.kind !== "decision" || !record.spent) return;
    const at = Date.parse(record.at);
    const scopes = new Set<string>(PERIODS);
    for (let run: string | undefined = record.chain; run && !scopes.has(run); run = this.parents.get(run))
      scopes.add(run);
    for (const [budget, amount] of Object.entries(record.spent)) {
      const totals = [...scopes]
        .flatMap((scope) => this.totals.get(`${scope}/${budget}`) ?? [])
        .filter(({ until }) => until >= at);
      if (totals.length === 0) this.lost.set(budget, record);
      else if (totals.length === 1) totals[0]?.take(at, amount);
      else this.pool(totals, at, amount);
    }
  }

  async *mismatches(): AsyncGenerator<Mismatch> {
    const totalOf = (budget: string) => `The stored total of budget \`${budget}\``;
    const short = ({ chain, budget }: Total) => edited({ chain }, `${totalOf(budget)} is less than the records spent`);
    for (const [budget, record] of this.lost) yield edited(record, `${totalOf(budget)} lacks this spend`);
    for await (const total of paced(this.totals.values())) {
      if (total.spare() === undefined) yield short(total);
      else if (!this.image.isPruned && !total.isShared && compareDecimals(total.held, total.taken) > 0) {
        yield edited({ chain: total.chain }, `${totalOf(total.budget)} is more than the records spent`);
      }
    }
    for await (const { totals, due } of paced(this.pools.values())) {
      if (compareDecimals(sum(totals.map((total) => total.spare() ?? due)), due) < 0) yield short(totals[0] as Total);
    }
  }

  private pool(totals: Total[], at: number, amount: string): void {
    for (const total of totals) total.isShared = true;
    if (totals.some(({ forgets }) => at <= forgets)) return;
    const name = JSON.stringify(totals.map(({ key }) => key));
    this.pools.set(name, { totals, due: addDecimals(this.pools.get(name)?.due ?? "0", amount) });
  }
}
