import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Connection } from "../../src/stores/sqlite/connection.ts";
import { SqliteStore } from "../../src/stores/sqlite/store.ts";
import { openDatabase } from "../support/gate.ts";
import { createSite, until } from "../support/site.ts";

const MiB = 1 << 20;
/** A header and one page. */
const FRESH_LOG = 32 + 24 + 2048;

function createStore() {
  const { state } = createSite();
  const open = () => {
    const store = new SqliteStore(state);
    onTestFinished(() => store.close());
    return store;
  };
  const sizeOf = (name) => fs.statSync(join(state, name), { throwIfNoEntry: false })?.size ?? 0;
  return { state, open, store: open(), log: () => sizeOf("ledger.db-wal"), file: () => sizeOf("ledger.db") };
}

const append = (size) => (tx) =>
  tx.append({ chain: "c", seq: (tx.head("c")?.seq ?? 0) + 1, body: "x".repeat(size), hash: "h" });

/** Uses the store for long enough that it must have looked at its log. */
async function linger(store) {
  const from = performance.now();
  await until(() => performance.now() - from > 20);
  await store.revision();
}

test("neither a commit nor closing checkpoints while another connection has the write lock", async () => {
  const { state, store, log, file } = createStore();
  const [before, other] = [file(), openDatabase(state)];
  await store.transact(append(20 * MiB));
  other.exec("BEGIN IMMEDIATE");
  await linger(store);
  await store.close();
  expect([file(), log() > 20 * MiB]).toEqual([before, true]);
});

test("nobody else can commit, and so reset the log, during a checkpoint", async () => {
  const { state, store } = createStore();
  const other = openDatabase(state);
  other.exec("PRAGMA busy_timeout = 0");
  const attempts = [];
  const { execOnce } = Connection.prototype;
  const spy = vi.spyOn(Connection.prototype, "execOnce").mockImplementation(function (script) {
    if (script.includes("wal_checkpoint")) {
      try {
        attempts.push(other.exec("BEGIN IMMEDIATE; ROLLBACK"));
      } catch (error) {
        attempts.push(error.message);
      }
    }
    execOnce.call(this, script);
  });
  onTestFinished(() => spy.mockRestore());
  await store.transact(append(20 * MiB));
  await linger(store);
  await store.close();
  expect(attempts).toEqual(["database is locked", "database is locked"]);
});

test("the log stays bounded under load, and is folded in on closing", async () => {
  const { store, open, log } = createStore();
  let longest = 0;
  for (let n = 0; n < 2000; n++) longest = Math.max(longest, await store.transact(append(30_000)).then(log));
  expect(longest).toBeLessThan(32 * MiB);
  await store.close();
  expect(log()).toBeLessThanOrEqual(FRESH_LOG);
  expect(await open().lastPosition()).toBe(2000);
});

test("it stays short when every process is short-lived", async () => {
  const { store, open, log } = createStore();
  await store.close();
  for (let n = 0; n < 100; n++) {
    const brief = open();
    await brief.transact(append(4000));
    await brief.close();
    expect(log()).toBeLessThanOrEqual(128 << 10);
  }
});

test("another program's long read holds the log up for only as long as it lasts", async () => {
  const { state, store, log } = createStore();
  const reader = openDatabase(state);
  reader.exec("BEGIN; SELECT count(*) FROM revision");
  reader.prepare("SELECT count(*) FROM records").get([]);
  await store.transact(append(20 * MiB));
  await linger(store);
  expect(log()).toBeGreaterThan(20 * MiB);
  reader.exec("COMMIT");
  await until(() => store.transact(append(50_000)).then(() => log() <= 16 * MiB));
  expect(await store.faults()).toEqual([]);
});
