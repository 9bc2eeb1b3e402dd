import { takeCheckpoint, type Verification, verify } from "../../ledger/audit.ts";
import { GATE, gateRow, newId } from "../../ledger/chain.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { assertOriginal, cancelMove, closeForGood, closeForMove, openCopy } from "../../ledger/moving.ts";
import {
  holdsLedger,
  type LedgerStore,
  type Portion,
  type StoredRow,
  showPlace,
  withLedger,
  withStore,
} from "../../ledger/places.ts";
import type { GateRow, Move } from "../../ledger/tables.ts";
import { issuedTokenFiles } from "../token-files.ts";
import { assertEmpty, assertSound, guardTokenFiles, type Mover, readBack, unfaithful } from "./checks.ts";

/**
 * Hands a ledger over to an empty store, with its approvals and all else, and closes the original for good.
 * If it is interrupted, running it again finishes it. ledger/moving.ts says why the steps come in this order.
 */
export function move(from: string, to: string, mover: Mover): Promise<Verification> {
  const { by } = mover;
  return withLedger(from, async (source) => {
    const gate = await source.read(gateRow);
    // So that a refusal leaves no empty store behind.
    if (!(await holdsLedger(to))) assertOriginal(gate);
    return withStore(to, async (target) => {
      const copied =
        (await target.revision()) > 0 ? await target.read((view) => view.get("gate", GATE)?.moved) : undefined;
      const unfinished = copied?.copy && !gate.moved?.copy && copied.id === gate.moved?.id ? gate.moved : undefined;
      if (!unfinished) {
        assertOriginal(gate);
        await assertEmpty(target, to);
      }
      const original = await verify(source);
      assertSound(original, "The ledger", mover);
      guardTokenFiles(to, issuedTokenFiles(mover.home), mover);
      const plan = unfinished ?? { id: newId(8), to: showPlace(to) };
      let verification: Verification;
      try {
        if (!unfinished) await source.transact((tx, at) => closeForMove(tx, plan, { at, by }));
        verification = await copyClosed(source, target, plan, original, unfinished === undefined);
        await source.transact((tx) => closeForGood(tx, plan.id));
      } catch (error) {
        // If this fails too, the ledger stays closed, and tells whoever uses it what to do.
        await source.transact((tx, at) => cancelMove(tx, plan.id, { at, by })).catch(() => {});
        throw error;
      }
      await withLedger(to, (copy) => copy.transact((tx, at) => openCopy(tx, plan.id, { at, by })));
      return verification;
    });
  });
}

/** Opens a ledger again after a move that was interrupted, and says where it was going, if anywhere. */
export function cancel(place: string, by: string): Promise<string | undefined> {
  return withLedger(place, (ledger) => ledger.transact((tx, at) => cancelMove(tx, undefined, { at, by })));
}

const isGate = ({ kind }: StoredRow) => kind === "gate";

async function copyClosed(
  source: Ledger,
  target: LedgerStore,
  plan: Move,
  original: Verification,
  mustLoad: boolean,
): Promise<Verification> {
  const heads = await source.read(takeCheckpoint);
  const sent: StoredRow[] = [];
  const asCopy = (row: StoredRow): StoredRow => {
    const gate: GateRow = JSON.parse(row.body);
    return { ...row, body: JSON.stringify({ ...gate, moved: { ...plan, copy: true } }) };
  };
  async function* portions(): AsyncGenerator<Portion> {
    for await (const portion of source.store.dump()) {
      const rows = "rows" in portion ? portion.rows.map((row) => (isGate(row) ? asCopy(row) : row)) : undefined;
      sent.push(...(rows ?? []));
      yield rows ? { rows } : portion;
    }
  }
  if (mustLoad) await target.load(portions());
  const { verification, image } = await readBack(target, heads, original);
  const nameOf = ({ kind, key, owner, body }: StoredRow) => JSON.stringify([kind, key, owner, body]);
  const arrived = new Set(image.rows().map(nameOf));
  const missing = original.ok ? sent.find((row) => !arrived.has(nameOf(row))) : undefined;
  if (missing) throw unfaithful(`It lacks the \`${missing.kind}\` \`${missing.key}\`.`);
  return verification;
}
