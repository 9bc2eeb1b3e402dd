import { join } from "node:path";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { csvCell } from "../../../src/doors/console/export.ts";
import { Gatekeeper } from "../../../src/gate/gatekeeper.ts";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { Operator } from "../../../src/gate/operator.ts";
import { RecordFinder } from "../../../src/gate/records/finder.ts";
import { createSite, jsonLines } from "../../support/site.ts";
import { consoleClient, startConsole } from "./support.ts";

const START = Date.UTC(2026, 0, 1);
const MINUTE = 60_000;

/** A hundred calls a minute, of which every tenth is refused. */
async function fill(minutes) {
  const site = createSite({ tools: { read: "allow" }, run: { halt: "off" } });
  let now = START;
  const keeper = await Gatekeeper.open({ home: site.state, clock: () => now });
  onTestFinished(() => keeper.close());
  const gate = await LocalGate.join(keeper, { run: "agent", policy: { path: site.policy } });
  for (let minute = 0; minute < minutes; minute++, now += MINUTE) {
    const calls = Array.from({ length: 100 }, (_, index) => ({
      tool: index % 10 ? "read" : "drop",
      args: { n: minute * 100 + index },
    }));
    await Promise.all(calls.map((call) => gate.admit(call)));
  }
  const finder = new RecordFinder(keeper.ledger);
  const find = async (filter, before) => {
    const page = await finder.page(filter, before);
    return page.progress === 1 ? page : find(filter, before);
  };
  return { site, gate, find, operator: new Operator(keeper.ledger, "test") };
}

const numbers = ({ rows }) => rows.map(({ json }) => JSON.parse(json).args.n);

test("records are counted, plotted and paged newest first, across blocks, appends and a prune", async () => {
  const { gate, find, operator } = await fill(50);
  const all = await find({});
  expect(all).toMatchObject({
    counts: { allow: 4500, ask: 0, deny: 500 },
    rules: [{ code: "purpose_exceeded", count: 500 }],
  });
  expect(all.plot.bars.slice(0, 50)).toEqual(Array(50).fill({ allow: 90, ask: 0, deny: 10 }));

  const seen = [];
  for (let page = { hasOlder: true, rows: [] }; page.hasOlder; seen.push(...numbers(page)))
    page = await find({ show: "deny" }, page.rows.at(-1)?.position);
  expect(seen).toEqual(Array.from({ length: 500 }, (_, index) => 4990 - index * 10));
  expect((await find({ since: START + MINUTE, until: START + 3 * MINUTE })).total).toBe(200);
  expect((await find({ run: "other" })).total).toBe(0);

  expect((await find({ text: '50% "off"' })).total).toBe(0);
  await gate.admit({ tool: "read", args: { n: -1, note: '50% "OFF"' } });
  expect(numbers(await find({ text: '50% "off"' }))).toEqual([-1]);
  expect((await find({ text: "r_ad" })).total).toBe(0);
  await operator.prune(new Date(START + 45 * MINUTE));
  expect((await find({})).counts).toEqual({ allow: 451, ask: 0, deny: 50 });
});

test("an export is the log itself, or CSV, and an edited record shows in the chain's status", async () => {
  const { site, gate } = await fill(45);
  await gate.admit({ tool: "=1+1", args: {} });
  const client = await consoleClient((await startConsole(site)).link).signIn();
  const exported = async (filter, format) => (await client.send("export", { filter, format })).text();
  expect(jsonLines(await exported({}, "jsonl"))).toEqual(await site.rows("log"));
  const csv = (await exported({ text: "1+1" }, "csv")).split("\r\n");
  expect(csv).toEqual([expect.stringMatching(/^at,run,/), expect.stringContaining(`"'=1+1","deny"`), ""]);

  expect(await client.ask("chain", { fresh: true })).toMatchObject({ ok: true });
  const database = new Database(join(site.state, "ledger.db"));
  database.exec("UPDATE records SET body = 'broken' WHERE position = 4500");
  database.close();
  expect(await client.ask("chain", { fresh: true })).toMatchObject({ ok: false, faults: [{ run: "agent" }] });
  expect((await client.ask("records", { filter: {} })).rows).toHaveLength(50);
});

test.each([
  ["=A1", `"'=A1"`],
  ["  +1", `"'  +1"`],
  ["-1", `"'-1"`],
  ["@x", `"'@x"`],
  ["\t=A1", String.raw`"\t=A1"`],
  ["a;=A1", `"a;'=A1"`],
  ['a "b",\n=c', String.raw`"a ""b"",\n=c"`],
])("the cell %j stays text", (text, cell) => expect(csvCell(text)).toBe(cell));
