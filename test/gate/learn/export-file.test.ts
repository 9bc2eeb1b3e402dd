import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readExport } from "../../../src/gate/history/export-file.ts";
import { createSite } from "../../support/site.ts";

const RECORDS = [1, 2].map((seq) => ({ at: "2027-01-31T09:00:00.000Z", chain: "gate", seq, kind: "pause" }));
const textOf = (ending) => RECORDS.map((record) => JSON.stringify(record) + ending).join("");

async function recordsIn(path) {
  const records = [];
  for await (const page of readExport(path)) records.push(...page);
  return records;
}

test.each(["\n", "\r\n", "\r"])("an export whose lines end in %j can be read again and again", async (ending) => {
  const path = join(createSite().root, "log.jsonl");
  await writeFile(path, textOf(ending));
  expect([await recordsIn(path), await recordsIn(path)]).toEqual([RECORDS, RECORDS]);
});

test.skipIf(process.platform === "win32")("a pipe is read once, and then named as the cause", async () => {
  const path = join(createSite().root, "pipe");
  execFileSync("mkfifo", [path]);
  const [records] = await Promise.all([recordsIn(path), writeFile(path, textOf("\n"))]);
  expect(records).toEqual(RECORDS);
  await expect(recordsIn(path)).rejects.toThrow("a pipe. Give a file");
});
