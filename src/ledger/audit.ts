import { GatelatchError } from "../base/errors.ts";
import type { Head, Portion, StoredRecord, StoredRow } from "../stores/store.ts";
import { enact, GATE, gateRow, headOf, ORIGIN, recordedByGate } from "./chain.ts";
import { Consistency } from "./consistency.ts";
import { Image } from "./image.ts";
import type { Ledger } from "./ledger.ts";
import { type Checkpoint, type Fault, Links, type Verification } from "./links.ts";
import { paced } from "./paced.ts";
import { iso } from "./record.ts";
import { forgetRequests } from "./requests.ts";
import type { View } from "./tables.ts";
import { nextTurn } from "./timers.ts";

export type { Checkpoint, Fault, Verification };

export function takeCheckpoint(view: View, now: number): Checkpoint {
  const chains = [gateRow(view), ...view.list("run")].map(({ id }) => id);
  const byChain = (find: (chain: string) => Head | undefined) =>
    Object.fromEntries(
      chains.flatMap((chain) => {
        const head = find(chain);
        return head ? [[chain, { seq: head.seq, hash: head.hash }]] : [];
      }),
    );
  return {
    gatelatchCheckpoint: 1,
    ledger: gateRow(view).ledger,
    at: new Date(now).toISOString(),
    heads: byChain((chain) => headOf(view, chain)),
    ...(view.list("anchor").length > 0 && { anchors: byChain((chain) => view.get("anchor", chain)) }),
  };
}

export async function verify(ledger: Ledger, checkpoint?: Checkpoint): Promise<Verification> {
  await ledger.read(gateRow);
  const { verification } = await audit(ledger.store.dump(), checkpoint);
  // Second, since SQLite's check reads the file backwards, which is many times slower if it must come from the disk.
  const damage = (await ledger.store.faults()).map((fault) => `The store is damaged: ${fault}`);
  return withFaults(verification, damage);
}

function withFaults(verification: Verification, messages: string[]): Verification {
  const faults = [...messages.map((message) => ({ message })), ...verification.faults];
  return { ...verification, ok: faults.length === 0, faults };
}

/** Checks one snapshot of a ledger, from a store or from a backup, and gives its rows and heads. */
export async function audit(
  portions: AsyncIterable<Portion>,
  checkpoint?: Checkpoint,
): Promise<{ verification: Verification; image: Image }> {
  const image = new Image();
  const problems: string[] = [];
  let reading: Reading | undefined;
  for await (const portion of portions) {
    if ("rows" in portion) problems.push(...addRows(image, portion.rows));
    else {
      reading ??= await new Reading(image, checkpoint).begin();
      reading.take(portion.records);
    }
    // A long read must not hold up the admissions of the same process.
    await nextTurn();
  }
  reading ??= await new Reading(image, checkpoint).begin();
  return { verification: withFaults(await reading.finish(), problems), image };
}

function addRows(image: Image, rows: readonly StoredRow[]): string[] {
  return rows.flatMap((row) => {
    try {
      if (JSON.parse(row.body) === null) throw new SyntaxError();
      image.add(row);
      return [];
    } catch {
      return `The stored \`${row.kind}\` \`${row.key}\` cannot be read: it was edited or damaged.`;
    }
  });
}

/** The records of a ledger whose rows are known. */
class Reading {
  private readonly image: Image;
  /** How long each chain was when its row was last written. */
  private readonly lengths = new Map<string, number>();
  private readonly links: Links;
  private readonly consistency: Consistency;
  private readonly problem: string | undefined;

  constructor(image: Image, checkpoint: Checkpoint | undefined) {
    const gate = image.get("gate", GATE);
    if (!gate) this.problem = "The gate's own row is missing: it was removed or damaged.";
    else if (checkpoint && checkpoint.ledger !== gate.ledger) {
      this.problem = "The checkpoint is of another ledger: this one has been replaced, or the wrong file was given.";
    }
    this.image = image;
    this.links = new Links(this.problem ? undefined : checkpoint);
    this.consistency = new Consistency(image);
  }

  async begin(): Promise<this> {
    const { image, lengths, links } = this;
    const gate = image.get("gate", GATE);
    if (gate) {
      lengths.set(gate.id, recordedByGate(image, gate));
      for await (const { row } of paced(image.entries("run"))) {
        lengths.set(row.id, row.recorded);
        links.names.set(row.id, row.name);
      }
    }
    for await (const chain of paced(lengths.keys())) links.anchor(chain, image.get("anchor", chain) ?? ORIGIN);
    await this.consistency.gather();
    return this;
  }

  take(records: readonly StoredRecord[]): void {
    for (const stored of records) if (this.links.follow(stored)) this.consistency.note(stored);
  }

  async finish(): Promise<Verification> {
    const { image, lengths, links, problem } = this;
    image.heads = links.heads;
    await links.checkLengths(lengths);
    for await (const chain of paced(links.heads.keys())) {
      if (!lengths.has(chain)) links.report(chain, 1, `The run of chain \`${chain}\` was removed.`);
    }
    // Where records are missing, so may be the one that a row rests on.
    for (const { chain, seq, message } of links.isSound ? await this.consistency.mismatches() : []) {
      links.report(chain, seq ?? links.heads.get(chain)?.seq ?? 0, message);
    }
    return withFaults(links.result(), problem ? [problem] : []);
  }
}

/** Removes the records made before a time. The hash of each chain's last removed record stays, to anchor the rest. */
export async function prune(ledger: Ledger, before: number, by: string): Promise<number> {
  if (!(await verify(ledger)).ok) {
    throw new GatelatchError("refused", "Pruning would hide the faults that `gatelatch verify` reports.");
  }
  const stays = ({ body }: StoredRecord) => Date.parse(JSON.parse(body).at) >= before;
  let removed = 0;
  // A page at a time, so that admissions never wait long for the lock.
  for await (const page of ledger.pages({ through: await ledger.store.lastPosition() })) {
    const firstKept = page.findIndex(stays);
    const old = firstKept < 0 ? page : page.slice(0, firstKept);
    const last = old.at(-1);
    if (!last) break;
    const newest = iso(Math.max(...old.map(reachOf)));
    await ledger.transact((tx, now) => {
      enact(tx, gateRow(tx), now, { kind: "prune", by, removed: old.length, until: iso(before), newest });
      for (const [chain, { seq, hash }] of new Map(old.map((stored) => [stored.chain, stored]))) {
        if (seq > (tx.get("anchor", chain)?.seq ?? 0)) tx.put("anchor", chain, { seq, hash });
        forgetRequests(tx, chain, now);
      }
      tx.removeRecordsThrough(last.position);
    });
    removed += old.length;
    if (firstKept >= 0) break;
  }
  return removed;
}

/** If the clock was put back, a prune's own record is dated before what it removed. */
function reachOf({ body }: StoredRecord): number {
  const { at, kind, until, newest = until } = JSON.parse(body);
  return Math.max(Date.parse(at), Date.parse(kind === "prune" ? newest : at));
}
