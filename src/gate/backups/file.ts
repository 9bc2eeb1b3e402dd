import { createHash } from "node:crypto";
import { badUsage, GatelatchError } from "../../base/errors.ts";
import type { StoredRecord } from "../../ledger/ledger.ts";
import type { Portion, StoredRow } from "../../ledger/places.ts";
import { firstLineOf, linesOf } from "./lines.ts";

// A backup is JSON Lines, and no database, so that no gate can be started on it by mistake.

export interface BackupHeader {
  gatelatchBackup: 1;
  at: string;
  /** Files that hold tokens or keys, which a restored gate must go on guarding. */
  tokenFiles: string[];
}

export const isBackup = (firstLine: string): boolean => firstLine.startsWith('{"gatelatchBackup":');

/** The last line holds the digest of all the others. */
export async function* backupText(header: BackupHeader, portions: AsyncIterable<Portion>): AsyncGenerator<string> {
  const digest = createHash("sha256");
  const text = (values: unknown[]) => {
    const lines = values.map((value) => `${JSON.stringify(value)}\n`).join("");
    digest.update(lines);
    return lines;
  };
  yield text([header]);
  for await (const portion of portions) {
    yield "rows" in portion
      ? text(portion.rows.map(({ kind, key, owner, body }) => ["row", kind, key, owner, body]))
      : text(
          portion.records.map(({ position, chain, seq, hash, body }) => ["record", position, chain, seq, hash, body]),
        );
  }
  yield `${JSON.stringify({ sha256: digest.digest("hex") })}\n`;
}

const hasTypes = (values: unknown[], ...types: string[]) =>
  values.length === types.length && types.every((type, index) => typeof values[index] === type);

export class BackupFile {
  readonly header: BackupHeader;
  private readonly path: string;
  /** Kept from the first reading, so that what is loaded is what was checked. */
  private digest: string | undefined;

  private constructor(path: string, header: BackupHeader) {
    this.path = path;
    this.header = header;
  }

  static async open(path: string): Promise<BackupFile> {
    const line = await firstLineOf(path);
    if (!isBackup(line)) throw badUsage(`${path} is not what \`gatelatch store backup\` writes.`);
    const header = parse(line) as Partial<BackupHeader> | undefined;
    if (Number(header?.gatelatchBackup) > 1) throw badUsage(`${path} has a newer format. Upgrade Gatelatch.`);
    const isWhole = Array.isArray(header?.tokenFiles) && header.tokenFiles.every((file) => typeof file === "string");
    if (!isWhole || typeof header.at !== "string") throw damaged(path, "its first line cannot be read");
    return new BackupFile(path, header as BackupHeader);
  }

  /** Fails at the end, if not before, unless the file is whole. */
  async *portions(): AsyncGenerator<Portion> {
    const digest = createHash("sha256");
    let [number, hasRecords] = [0, false];
    let stated: unknown;
    for await (const lines of linesOf(this.path)) {
      const rows: StoredRow[] = [];
      const records: StoredRecord[] = [];
      for (const line of lines) {
        number++;
        if (line === "") continue;
        if (stated !== undefined) throw damaged(this.path, `line ${number} stands after its end`);
        const value = parse(line);
        stated = (value as { sha256?: unknown } | undefined)?.sha256;
        if (stated !== undefined) continue;
        digest.update(`${line}\n`);
        const [tag, ...rest] = Array.isArray(value) ? value : [];
        if (tag === "record" && hasTypes(rest, "number", "string", "number", "string", "string")) {
          const [position, chain, seq, hash, body] = rest;
          records.push({ position, chain, seq, hash, body });
          hasRecords = true;
        } else if (tag === "row" && !hasRecords && hasTypes(rest, "string", "string", "string", "string")) {
          const [kind, key, owner, body] = rest;
          rows.push({ kind, key, owner, body });
        } else if (!isBackup(line)) throw damaged(this.path, `line ${number} cannot be read`);
      }
      if (rows.length > 0) yield { rows };
      if (records.length > 0) yield { records };
    }
    if (stated === undefined) throw damaged(this.path, "it is cut short");
    const found = digest.digest("hex");
    this.digest ??= found;
    if (stated !== found || this.digest !== found) throw damaged(this.path, "it does not match its digest");
  }
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function damaged(path: string, problem: string): GatelatchError {
  return new GatelatchError("refused", `The backup ${path} is damaged: ${problem}. Use another copy of it.`);
}
