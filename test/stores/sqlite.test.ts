import fs from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MIGRATIONS } from "../../src/stores/sqlite/schema.ts";
import { SqliteStore } from "../../src/stores/sqlite/store.ts";
import { openDatabase } from "../support/gate.ts";
import { createSite } from "../support/site.ts";
import { storeContract } from "./contract.ts";

function open(state, migrations?) {
  const store = new SqliteStore(state, migrations);
  onTestFinished(() => store.close());
  return store;
}

function spy(object, method) {
  const mock = vi.spyOn(object, method);
  onTestFinished(() => mock.mockRestore());
  return mock;
}

const append = (tx) => {
  tx.append({ chain: "c", seq: (tx.head("c")?.seq ?? 0) + 1, body: "x".repeat(500), hash: "h" });
  return tx.get("kind", "key");
};

describe("the contract", () =>
  storeContract(() => {
    const { state } = createSite();
    return [open(state), open(state)];
  }));

describe("libsql", () => {
  test.each([
    ["an append", append],
    ["a change of rows", (tx) => tx.put("kind", "other", 1)],
  ])("%s that gives up on a lock leaves the connection sound", async (_, rule) => {
    const { state } = createSite();
    const [a, b, other] = [open(state), open(state), openDatabase(state)];
    await a.transact(append);
    other.exec("BEGIN IMMEDIATE");
    let now = performance.now();
    spy(performance, "now").mockImplementation(() => (now += 1000));
    await expect(a.transact(rule)).rejects.toThrow(/holds its lock/);
    other.exec("COMMIT");

    const revision = await a.revision();
    await b.transact((tx) => tx.put("kind", "key", "killed"));
    expect(await a.revision()).not.toBe(revision);
    expect(await a.transact(append)).toBe("killed");
    expect(await b.lastPosition()).toBe(2);
  });

  test("no read or failure leaves a snapshot open", async () => {
    const { state } = createSite();
    const [a, b] = [open(state), open(state)];
    for (const store of [a, a, b, a]) await store.transact(append);
    await Promise.all([a.revision(), a.lastPosition(), a.records({ after: 0, limit: 1 }), a.faults()]);
    await a.read((view) => [view.head("c"), view.record("c", 1), view.list("kind")]);
    await expect(a.transact((tx) => tx.append({ chain: "c", seq: 1, body: null, hash: "" }))).rejects.toThrow();
    expect(openDatabase(state).prepare("PRAGMA wal_checkpoint(TRUNCATE)").raw().get([])).toEqual([0, 0, 0]);
  });

  test("whole numbers are stored as such, and a NUL cuts nothing", async () => {
    const { state } = createSite();
    const store = open(state);
    await store.transact((tx) => {
      tx.put("kind", "key", 1);
      tx.append({ chain: "c", seq: 1, body: "a\0b", hash: "h" });
    });
    expect(
      openDatabase(state).prepare("SELECT typeof(seq), typeof(number) FROM records, revision").raw().get([]),
    ).toEqual(["integer", "integer"]);
    expect(await store.read((view) => [view.record("c", 1).body, view.get("kind", "key\0more")])).toEqual([
      "a\0b",
      undefined,
    ]);
  });

  test("only a commit that asks is synced", async () => {
    const store = open(createSite().state);
    const sync = spy(fs, "fdatasyncSync");
    await store.transact(append);
    expect(sync).toHaveBeenCalledTimes(0);
    await store.transact((tx) => [append(tx), tx.sync()]);
    expect(sync).toHaveBeenCalledTimes(1);
  });
});

describe("formats", () => {
  test("a migration keeps the data, and older programs then refuse it, open or not", async () => {
    const { state } = createSite();
    const old = open(state);
    await old.transact((tx) => [append(tx), tx.put("kind", "key", 1)]);
    const next = open(state, [...MIGRATIONS, "UPDATE rows SET body = body + 1"]);
    expect(await next.transact(append)).toBe(2);
    await expect(old.transact(append)).rejects.toThrow(/has format 2.*Upgrade Gatelatch/);
    expect(() => open(state)).toThrow(/has format 2/);
  });

  test("a migration that fails changes nothing", async () => {
    const { state } = createSite();
    await open(state).transact((tx) => tx.put("kind", "key", 1));
    expect(() => open(state, [...MIGRATIONS, "DELETE FROM rows; NONSENSE"])).toThrow(/cannot be used/);
    expect(await open(state).transact(append)).toBe(1);
  });
});

test("network storage gets a warning, and a local disk does not", () => {
  const warn = spy(process, "emitWarning").mockImplementation(() => {});
  const volume = spy(fs, "statfsSync");
  for (const type of [0xef53, 0x6969]) {
    volume.mockReturnValue({ type });
    open(createSite().state);
  }
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/network storage.*GATELATCH_HOME/)]]);
});
