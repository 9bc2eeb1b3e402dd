import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Gatekeeper } from "../../../src/gate/gatekeeper.ts";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { Ledger } from "../../../src/ledger/ledger.ts";
import { DatabaseClock } from "../../../src/stores/postgres/clock.ts";
import { HOUR } from "../../support/gate.ts";
import { usePostgres } from "../../support/postgres.ts";
import { codesOf, createSite, until } from "../../support/site.ts";
import { appendNext, gateAt, sessionAt, startRelay, storeAt, UNAVAILABLE } from "./support.ts";

const postgres = usePostgres({ fsync: "off", synchronous_commit: "off", wal_writer_delay: "10s" });
const READ = { tools: { read: "allow" } };

test("a crash of the database loses no allowed call's record, and the gate recovers by itself", async () => {
  const url = await postgres().createDatabase();
  const { send, records, operator } = await gateAt(url, READ);
  for (let count = 0; count < 3; count++) expect(await send("read")).toBe("allow");
  await postgres().stop("immediate");
  expect(await send("read")).toBe("store_unavailable");
  await postgres().start();
  expect(await send("read")).toBe("allow");
  expect(await records({ verdict: "allow" })).toHaveLength(4);
  expect((await operator.verify()).faults).toEqual([]);
});

test("a frozen database is a refusal, and what was sent to it is not committed when it thaws", async () => {
  const url = await postgres().createDatabase();
  const [relay, other] = [await startRelay(url), await sessionAt(url)];
  const store = await storeAt(relay.url);
  await store.transact(appendNext("c"));
  relay.freeze(true);
  const uses = [store.transact(appendNext("c")), store.read((view) => view.head("c")), store.lastPosition()];
  for (const { reason } of await Promise.allSettled(uses)) expect(reason).toMatchObject(UNAVAILABLE);
  relay.freeze(false);
  const ours = "SELECT FROM pg_stat_activity WHERE application_name = 'gatelatch' AND datname = current_database()";
  await until(async () => (await other(ours)).length === 0);
  expect(await store.transact(appendNext("c"))).toBe(2);
});

test("a commit whose answer is lost is refused and not repeated, and its approval is gone", async () => {
  const relay = await startRelay(await postgres().createDatabase());
  const { send, decide, operator, records } = await gateAt(relay.url, { tools: { ship: "ask" } });
  await operator.approve((await decide("ship")).request);
  relay.losesNextAnswer = true;
  expect([await send("ship"), await send("ship")]).toEqual(["store_unavailable", "needs_human"]);
  expect(await records({ verdict: "allow" })).toHaveLength(1);
});

test("nodes follow a restore, even once it has been written to as often as before", async () => {
  const url = await postgres().createDatabase();
  const [a, b] = [await storeAt(url), await storeAt(url)];
  const set = (state) => (tx) => {
    tx.put("run", "r", state);
    tx.append({ chain: "c", seq: (tx.head("c")?.seq ?? 0) + 1, body: "{}", hash: state });
  };
  await a.transact(set("started"));
  await postgres().run("pg_dump", "-Fc", "-f", "backup", url);
  await a.transact(set("live"));
  await postgres().run("pg_restore", "--clean", "-d", url, "backup");
  await b.transact(set("killed"));
  expect(await a.transact((tx) => [tx.get("run", "r"), tx.head("c").hash])).toEqual(["killed", "killed"]);
  expect(await a.faults()).toEqual([]);
  await postgres().sql(url, "ALTER TABLE gatelatch.records ALTER position RESTART");
  expect(await a.faults()).toEqual([expect.stringContaining("is behind the records")]);
});

test("a standby is refused, even for reading, until it is promoted", async () => {
  const url = await postgres().createDatabase();
  const store = await storeAt(url);
  await store.transact(appendNext("c"));
  await postgres().stop();
  writeFileSync(join(postgres().data, "standby.signal"), "");
  await postgres().start();
  const refusal = await store.read((view) => view.head("c")).catch((error) => error);
  await postgres().run("pg_ctl", "promote", "-D", postgres().data);
  expect(refusal.message).toMatch(/is a standby/);
  expect(await store.transact(appendNext("c"))).toBe(2);
});

test.each([
  ["DROP SCHEMA gatelatch CASCADE", /is missing/],
  ["TRUNCATE gatelatch.rows, gatelatch.records", /has been emptied/],
  ["TRUNCATE gatelatch.rows, gatelatch.records, gatelatch.revisions, gatelatch.format", /has been emptied/],
  ["UPDATE gatelatch.format SET version = 99", /has format 99.*Upgrade Gatelatch/],
  ["UPDATE gatelatch.rows SET body = '{'", /is damaged/],
])("after `%s` a node refuses, running or started again, and rebuilds nothing", async (damage, message) => {
  const url = await postgres().createDatabase();
  const { decide, connect } = await gateAt(url, READ);
  expect((await decide("read")).verdict).toBe("allow");
  await postgres().sql(url, damage);
  const state = "SELECT count(*), query_to_xml('SELECT * FROM pg_tables ORDER BY 1, 2', true, true, '') FROM pg_class";
  const before = await postgres().sql(url, state);
  expect((await decide("read")).violations).toMatchObject([
    { ...UNAVAILABLE, message: expect.stringMatching(message) },
  ]);
  await expect(connect()).rejects.toThrow(message);
  expect(await postgres().sql(url, state)).toBe(before);
});

test("a ledger that a new machine has made in place of a lost one is refused by those that knew the old", async () => {
  const url = await postgres().createDatabase();
  const { join, connect, operator } = await gateAt(url, READ);
  await operator.kill("main");
  await postgres().sql(url, "DROP SCHEMA gatelatch CASCADE");
  await (await Ledger.open(url)).store.close();
  await expect(join("main")).rejects.toThrow(/was replaced by another/);
  await expect(connect()).rejects.toThrow(/was replaced by another.*delete .*\.marker/);
});

test.each([5 * HOUR, -5 * HOUR])(
  "leases and halts go by the database's clock when the node's is off by %i ms",
  async (skew) => {
    const site = createSite({ ...READ, run: { lease: "1h", halt: { denials: 2 } } });
    vi.stubEnv("GATELATCH_STORE", await postgres().createDatabase());
    const keeper = await Gatekeeper.open({ home: site.state });
    onTestFinished(() => keeper.close().finally(() => vi.useRealTimers().unstubAllEnvs()));
    const gate = await LocalGate.join(keeper, { run: "main", policy: { path: site.policy } });
    const now = Date.now();
    vi.useFakeTimers({ toFake: ["Date"], now: now + skew, shouldAdvanceTime: true, advanceTimeDelta: 1 });
    const send = async (tool) =>
      codesOf((await gate.admit({ tool, args: {} }, { arrival: { at: Date.now() } })).decision);
    expect(await send("read")).toEqual([]);
    const [last] = await keeper.ledger.store.records({ after: 2, limit: 1 });
    expect(Math.abs(Date.parse(JSON.parse(last.body).at) - now)).toBeLessThan(60_000);
    await until(async () => (await send("write")).includes("paused"));
  },
);

test("a rule that ran on a clock which had stood still, as in a suspended machine, is run again", async () => {
  const store = await storeAt(await postgres().createDatabase());
  const correct = vi.spyOn(DatabaseClock.prototype, "correct");
  await store.revision();
  const [clock] = correct.mock.contexts;
  correct.mockRestore();
  for (const use of ["transact", "read"]) {
    clock.correct(Date.now() - HOUR, performance.now());
    expect(Math.abs((await store[use](() => store.clock())) - Date.now())).toBeLessThan(60_000);
  }
});
