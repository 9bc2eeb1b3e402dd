import { createReadStream } from "node:fs";
import { VERDICTS } from "../../base/decision.ts";
import { badUsage, GatelatchError, messageOf } from "../../base/errors.ts";
import { JsonError, parseJson } from "../../base/json/parse.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import type { LedgerRecord } from "../../ledger/record.ts";

const MAX_LINE = 16 << 20;
const FAILURES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

/** The records in a file that `gatelatch log --json` wrote, a page at a time. */
export async function* readExport(path: string): AsyncGenerator<LedgerRecord[]> {
  let number = 0;
  const read = (line: string): LedgerRecord[] => {
    number++;
    if (line.trim() === "") return [];
    const record = parsed(line);
    if (isRecord(record)) return [record as unknown as LedgerRecord];
    throw badUsage(`${path}:${number}: This is not a whole record. Give what \`gatelatch log --json\` prints.`);
  };
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true });
    let rest = "";
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
      rest = lines.pop() as string;
      if (rest.length > MAX_LINE) throw new Error(`it has a line of over ${MAX_LINE >> 20} MiB, which no record is`);
      yield lines.flatMap(read);
    }
    yield read(rest + decoder.decode());
  } catch (error) {
    if (error instanceof GatelatchError) throw error;
    throw badUsage(
      `Cannot read ${path}: ${FAILURES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error)}.`,
    );
  }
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
