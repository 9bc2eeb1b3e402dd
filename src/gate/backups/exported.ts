import { badUsage } from "../../base/errors.ts";
import { audit, type Checkpoint, type Verification } from "../../ledger/audit.ts";
import { Links } from "../../ledger/links.ts";
import { BackupFile } from "./file.ts";
import { linesOf } from "./lines.ts";

// Checks what has left the ledger, and opens none.

export interface FileVerification extends Verification {
  /** Records that are newer than the checkpoint, and for which it therefore cannot vouch. */
  later?: number;
}

const START = /^\{"at":"[^"]*",(?:"run":"([^"]*)",)?"chain":"([^"]*)","seq":(\d+),/;
const END = /^,"hash":"([\da-f]{64})"\}$/;
const END_LENGTH = ',"hash":""}'.length + 64;

export const isLog = (firstLine: string): boolean => START.test(firstLine);

function laterThan(
  checkpoint: Checkpoint | undefined,
  heads: Map<string, { seq: number }>,
  starts: (chain: string) => number,
) {
  if (!checkpoint) return {};
  const beyond = [...heads].map(([chain, { seq }]) => seq - Math.max(checkpoint.heads[chain]?.seq ?? 0, starts(chain)));
  return { later: beyond.reduce((sum, count) => sum + Math.max(0, count), 0) };
}

export async function verifyBackup(path: string, checkpoint?: Checkpoint): Promise<FileVerification> {
  const { verification, image } = await audit((await BackupFile.open(path)).portions(), checkpoint);
  const anchorOf = (chain: string) => image.get("anchor", chain)?.seq ?? 0;
  // A backup's anchors are its own word, so one that has passed the checkpoint could hide any past.
  const passed = Object.entries(checkpoint?.heads ?? {}).filter(([chain, { seq }]) => anchorOf(chain) > seq);
  const faults = passed.map(([chain, { seq }]) => ({
    run: image.get("run", chain)?.name,
    seq,
    message: "This record has been pruned, so the checkpoint cannot vouch for the chain. Use a later checkpoint.",
  }));
  return {
    ...verification,
    ok: verification.ok && faults.length === 0,
    faults: [...verification.faults, ...faults.slice(0, 100)],
    ...laterThan(checkpoint, image.heads, anchorOf),
  };
}

/** `log --json` escapes invisible characters, which the hashed text held as they are. */
function asHashed(json: string): string {
  return json.replace(/(?:\\u[\da-f]{4})+|\\./g, (escapes) =>
    escapes.length > 2 ? JSON.stringify(JSON.parse(`"${escapes}"`)).slice(1, -1) : escapes,
  );
}

/** Checks the whole of what `gatelatch log --json` printed. */
export async function verifyLog(path: string, checkpoint?: Checkpoint): Promise<FileVerification> {
  const anchors = new Map(Object.entries(checkpoint?.anchors ?? {}));
  const links = new Links(checkpoint);
  for (const [chain, anchor] of anchors) links.anchor(chain, anchor);
  const seen = new Set<string>();
  let number = 0;
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      number++;
      if (line === "") continue;
      const [, run, chain, place] = START.exec(line) ?? [];
      const hash = END.exec(line.slice(-END_LENGTH))?.[1];
      if (chain === undefined || hash === undefined) {
        throw badUsage(`Line ${number} of ${path} is not a record as \`gatelatch log --json\` prints it.`);
      }
      const seq = Number(place);
      if (!seen.has(chain)) {
        seen.add(chain);
        if (run !== undefined) links.names.set(chain, run);
        // It was exported before the prune.
        if (seq === 1) links.heads.delete(chain);
        else if (seq !== (anchors.get(chain)?.seq ?? 0) + 1) {
          links.report(chain, seq, STARTS_LATE);
          links.heads.set(chain, { seq, hash });
          continue;
        }
      }
      links.follow({ chain, seq, hash, body: asHashed(`${line.slice(0, -END_LENGTH)}}`) });
    }
  }
  await links.checkLengths();
  return { ...links.result(), ...laterThan(checkpoint, links.heads, () => 0) };
}

const STARTS_LATE =
  "The log lacks the records before this one. Export it with no filter; after a prune, give a checkpoint made since.";
