import { GatelatchError } from "../../base/errors.ts";
import { audit, takeCheckpoint, type Verification } from "../../ledger/audit.ts";
import { DamageError } from "../../ledger/chain.ts";
import type { Image } from "../../ledger/image.ts";
import { type Withdrawn, withdrawAuthority } from "../../ledger/moving.ts";
import { type Portion, withLedger, withStore } from "../../ledger/places.ts";
import { issuedTokenFiles } from "../token-files.ts";
import { assertEmpty, assertSound, guardTokenFiles, type Mover, readBack } from "./checks.ts";
import { BackupFile, backupText } from "./file.ts";
import { writeWholeFile } from "./whole-file.ts";

/** Writes the ledger as it stood at one moment, while its users carry on. One with faults is kept too, as evidence. */
export function backUp(place: string, path: string, home: string): Promise<Verification> {
  return withLedger(place, async (ledger) => {
    const heads = await ledger.read(takeCheckpoint);
    const header = { gatelatchBackup: 1, at: heads.at, tokenFiles: issuedTokenFiles(home) } as const;
    return writeWholeFile(path, backupText(header, ledger.store.dump()), async (draft) => {
      const written = await BackupFile.open(draft);
      return (await audit(written.portions(), heads)).verification;
    });
  });
}

export interface Restored extends Withdrawn {
  /** When the backup was made. */
  madeAt: string;
  verification: Verification;
}

/** Fills an empty store from a backup. Its authority is withdrawn before it is loaded, so it is never live for a moment. */
export async function restore(path: string, place: string, mover: Mover & { pauseRuns: boolean }): Promise<Restored> {
  const file = await BackupFile.open(path);
  const { at: madeAt, tokenFiles } = file.header;
  const { verification: original, image } = await audit(file.portions());
  assertSound(original, "The backup", mover);
  return withStore(place, async (store) => {
    await assertEmpty(store, place);
    // By another clock, a credential or a run that still holds here could pass for ended, and be left as it is.
    const at = store.clock();
    let withdrawn: Withdrawn;
    try {
      withdrawn = withdrawAuthority(image, madeAt, mover.pauseRuns, { at, by: mover.by });
    } catch (error) {
      throw error instanceof DamageError
        ? new GatelatchError("refused", `The backup's ledger ${error.message}.`)
        : error;
    }
    guardTokenFiles(place, tokenFiles, mover);
    await store.load(changed(file, image));
    const { verification } = await readBack(store, takeCheckpoint(image, at), original);
    return { ...withdrawn, madeAt, verification };
  });
}

async function* changed(file: BackupFile, image: Image): AsyncGenerator<Portion> {
  const rows = image.rows();
  while (rows.length > 0) yield { rows: rows.splice(0, 1000) };
  let position = 0;
  for await (const portion of file.portions()) {
    if ("rows" in portion) continue;
    position = portion.records.at(-1)?.position ?? position;
    yield portion;
  }
  yield { records: image.appended.map((record) => ({ ...record, position: ++position })) };
}
