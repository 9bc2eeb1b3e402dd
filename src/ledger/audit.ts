import { GatelatchError } from "../base/errors.ts";
import type { Head, StoredRecord } from "../stores/store.ts";
import { enact, gateRow, headOf, linkHash, ORIGIN } from "./chain.ts";
import { Restraints } from "./consistency.ts";
import type { Ledger } from "./ledger.ts";
import { forgetRequests } from "./requests.ts";
import type { View } from "./tables.ts";

/** The head of every chain at one moment. Kept elsewhere, it shows a later cut or rewrite of any of them. */
export interface Checkpoint {
  gatelatchCheckpoint: 1;
  ledger: string;
  at: string;
  heads: Record<string, Head>;
}

export interface Fault {
  run?: string | undefined;
  seq?: number;
  message: string;
}

export interface Verification {
  ok: boolean;
  records: number;
  chains: number;
  pruned: number;
  faults: Fault[];
}

const MAX_FAULTS = 100;

function chainsOf(view: View): { id: string; name?: string; recorded: number }[] {
  return [gateRow(view), ...view.list("run")];
}

export function takeCheckpoint(view: View, now: number): Checkpoint {
  const heads = chainsOf(view).map(({ id }) => {
    const { seq, hash } = headOf(view, id);
    return [id, { seq, hash }];
  });
  return {
    gatelatchCheckpoint: 1,
    ledger: gateRow(view).ledger,
    at: new Date(now).toISOString(),
    heads: Object.fromEntries(heads),
  };
}

export async function verify(ledger: Ledger, checkpoint?: Checkpoint): Promise<Verification> {
  const anchors = () =>
    ledger.read((view) => new Map(chainsOf(view).map(({ id }) => [id, view.get("anchor", id) ?? ORIGIN])));
  const prunedIn = (heads: Map<string, Head>) => [...heads.values()].reduce((sum, { seq }) => sum + seq, 0);
  const { id, chains, restraints } = await ledger.read((view) => ({
    id: gateRow(view).ledger,
    chains: chainsOf(view),
    restraints: new Restraints(view),
  }));
  if (checkpoint && checkpoint.ledger !== id) {
    const message = "The checkpoint is of another ledger: this one has been replaced, or the wrong file was given.";
    return { ok: false, records: 0, chains: chains.length, pruned: 0, faults: [{ message }] };
  }
  const heads = await anchors();
  const pruned = prunedIn(heads);
  const names = new Map(chains.map(({ id, name }) => [id, name]));
  const faults: Fault[] = (await ledger.store.faults()).map((fault) => ({ message: `The store is damaged: ${fault}` }));
  const report = (chain: string, seq: number, message: string) => {
    if (faults.length < MAX_FAULTS) faults.push({ run: names.get(chain), seq, message });
  };
  const compareWithCheckpoint = (chain: string, { seq, hash }: Head) => {
    const saved = checkpoint?.heads[chain];
    if (saved?.seq === seq && saved.hash !== hash)
      report(chain, seq, "The chain up to here was rewritten after the checkpoint.");
  };

  for (const [chain, anchor] of heads) compareWithCheckpoint(chain, anchor);
  let records = 0;
  for await (const page of ledger.pages({})) {
    for (const stored of page) {
      const fault = linkFault(heads.get(stored.chain) ?? ORIGIN, stored);
      if (fault) report(stored.chain, stored.seq, fault);
      else restraints.note(stored);
      compareWithCheckpoint(stored.chain, stored);
      heads.set(stored.chain, stored);
    }
    records += page.length;
  }

  const expected = [
    ...chains.map(({ id, recorded }) => [id, recorded] as const),
    ...Object.entries(checkpoint?.heads ?? {}).map(([chain, { seq }]) => [chain, seq] as const),
  ];
  for (const [chain, length] of expected) {
    const seq = heads.get(chain)?.seq ?? 0;
    if (seq < length) report(chain, seq + 1, `The chain was cut: it ends at record ${seq}, and had reached ${length}.`);
  }
  // Where records are missing, so may be the one that lifted a restraint.
  if (faults.length === 0) for (const { chain, seq, message } of restraints.mismatches()) report(chain, seq, message);
  const latest = await anchors();
  // A prune that ran meanwhile looks like a removal.
  if (faults.length > 0 && prunedIn(latest) !== pruned) return verify(ledger, checkpoint);
  for (const chain of heads.keys())
    if (!latest.has(chain)) report(chain, 1, `The run of chain \`${chain}\` was removed.`);
  return { ok: faults.length === 0, records, chains: heads.size, pruned, faults };
}

function linkFault(previous: Head, { chain, seq, body, hash }: StoredRecord): string | undefined {
  if (seq <= previous.seq) return `This record is out of order: it stands after record ${previous.seq}.`;
  if (seq > previous.seq + 1) return `Record ${previous.seq + 1} should come before this one: it was removed or moved.`;
  if (hash !== linkHash(previous.hash, body) || !body.includes(`"chain":"${chain}","seq":${seq},`)) {
    return "This record does not match its hash: it was edited or moved.";
  }
  return undefined;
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
