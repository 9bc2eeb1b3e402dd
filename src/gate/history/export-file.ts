import { VERDICTS } from "../../base/decision.ts";
import { badUsage } from "../../base/errors.ts";
import { JsonError, parseJson } from "../../base/json/parse.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import type { LedgerRecord } from "../../ledger/record.ts";
import { assertRereadable, linesOf } from "../backups/lines.ts";

const MAX_LINE = 16 << 20;
/** `replay` reads its records once, and can take a pipe. `learn` comes back to them. */
const alreadyRead = new Set<string>();

/** The records in a file that `gatelatch log --json` wrote, a page at a time. */
export async function* readExport(path: string): AsyncGenerator<LedgerRecord[]> {
  if (alreadyRead.has(path)) assertRereadable(path);
  alreadyRead.add(path);
  let number = 0;
  const read = (line: string): LedgerRecord[] => {
    number++;
    if (line === "") return [];
    const record = parsed(line);
    if (isRecord(record)) return [record as unknown as LedgerRecord];
    throw badUsage(`${path}:${number}: This is not a whole record. Give what \`gatelatch log --json\` prints.`);
  };
  for await (const lines of linesOf(path, MAX_LINE)) yield lines.flatMap(read);
}

function parsed(line: string): Json | undefined {
  try {
    return parseJson(line);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

const areTexts = (...values: unknown[]) => values.every((value) => typeof value === "string");

function isRecord(value: Json | undefined): boolean {
  if (!isJsonObject(value) || !areTexts(value.kind, value.at, value.chain)) return false;
  if (value.kind !== "decision") return true;
  const { tool, server = "", cwd = "", rule = "", run = "", verdict, observed = verdict, args, violations } = value;
  return (
    areTexts(tool, server, cwd, rule, run) &&
    [verdict, observed].every((given) => VERDICTS.some((known) => known === given)) &&
    isJsonObject(args) &&
    Array.isArray(violations) &&
    violations.every((each) => isJsonObject(each) && areTexts(each.code, each.field, each.message, each.rule))
  );
}
