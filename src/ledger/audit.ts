import { setImmediate as nextTurn } from "node:timers/promises";
import { GatelatchError } from "../base/errors.ts";
import type { Head, Portion, StoredRecord, StoredRow } from "../stores/store.ts";
import { enact, GATE, gateRow, headOf, ORIGIN, recordedByGate } from "./chain.ts";
import { Consistency } from "./consistency.ts";
import { Image } from "./image.ts";
import type { Ledger } from "./ledger.ts";
import { type Checkpoint, type Fault, Links, type Verification } from "./links.ts";
import { forgetRequests } from "./requests.ts";
import type { View } from "./tables.ts";

export type { Checkpoint, Fault, Verification };

function chainsOf(view: View): { id: string; name?: string; recorded: number }[] {
  const gate = gateRow(view);
  return [{ id: gate.id, recorded: recordedByGate(view, gate) }, ...view.list("run")];
}

export function takeCheckpoint(view: View, now: number): Checkpoint {
  const chains = chainsOf(view).map(({ id }) => id);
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
  const damage = (await ledger.store.faults()).map((fault) => `The store is damaged: ${fault}`);
  return withFaults((await audit(ledger.store.dump(), checkpoint)).verification, damage);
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
      reading ??= new Reading(image, checkpoint);
      reading.take(portion.records);
    }
    // A long read must not hold up the admissions of the same process.
    await nextTurn();
  }
  return { verification: withFaults((reading ?? new Reading(image, checkpoint)).finish(), problems), image };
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
  private readonly chains: ReturnType<typeof chainsOf>;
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
    this.chains = gate ? chainsOf(image) : [];
    const anchors = this.chains.map(({ id }): [string, Head] => [id, image.get("anchor", id) ?? ORIGIN]);
    this.links = new Links(anchors, this.problem ? undefined : checkpoint);
    for (const { id, name } of this.chains) if (name !== undefined) this.links.names.set(id, name);
    this.consistency = new Consistency(image);
  }

  take(records: readonly StoredRecord[]): void {
    for (const stored of records) if (this.links.follow(stored)) this.consistency.note(stored);
  }

  finish(): Verification {
    const { image, chains, links, problem } = this;
    for (const [chain, head] of links.heads) image.heads.set(chain, head);
    links.checkLengths(chains.map(({ id, recorded }) => [id, recorded]));
    const known = new Set(chains.map(({ id }) => id));
    for (const chain of links.heads.keys()) {
      if (!known.has(chain)) links.report(chain, 1, `The run of chain \`${chain}\` was removed.`);
    }
    // Where records are missing, so may be the one that a row rests on.
    for (const { chain, seq, message } of links.isSound ? this.consistency.mismatches() : []) {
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
    await ledger.transact((tx, now) => {
      enact(tx, gateRow(tx), now, { kind: "prune", by, removed: old.length, until: new Date(before).toISOString() });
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
