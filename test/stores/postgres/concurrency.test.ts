import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { headName, rowName } from "../../../src/stores/postgres/cells.ts";
import { Session } from "../../../src/stores/postgres/database.ts";
import { usePostgres } from "../../support/postgres.ts";
import { createSite, until } from "../../support/site.ts";
import { appendNext, gateAt, sessionAt, storeAt, UNAVAILABLE } from "./support.ts";

const postgres = usePostgres({ fsync: "off" });
const everything = { after: 0, limit: 10_000 };

/** Makes a commit to this chain wait for the lock `dawdle`. */
const dawdleIn = (chain) => `
  CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
  AS 'BEGIN PERFORM pg_advisory_xact_lock(hashtextextended(''dawdle'', 0)); RETURN NULL; END';
  CREATE TRIGGER dawdle AFTER INSERT ON gatelatch.records FOR EACH ROW WHEN (new.chain = '${chain}')
  EXECUTE FUNCTION dawdle()`;

async function threeNodes() {
  const url = await postgres().createDatabase();
  return { url, stores: await Promise.all([storeAt(url), storeAt(url), storeAt(url)]) };
}

test("rules that share a batch give what SQLite gives for them one by one", async () => {
  const [database, file] = [await storeAt(await postgres().createDatabase()), await storeAt(createSite().state)];
  const key = fc.constantFrom("a", "b", "", '\0\t\n"\\{,}', "NULL", "é😀".repeat(2000));
  const step = fc.tuple(fc.constantFrom("get", "put", "put", "remove", "list", "all", "append", "throw"), key, key);
  let round = 0;
  const ruleOf = (kind, steps) => (tx) =>
    steps.map(([act, key, owner], index) => {
      if (act === "throw" && index > 2) throw new Error("no");
      if (act === "put") return tx.put(kind, key, [key, owner, index], key < "a" ? "a" : key);
      if (act === "append") return tx.record(kind, appendNext(kind)(tx) - 1)?.hash;
      if (act === "list" || act === "all") return tx.list(kind, act === "all" ? undefined : owner);
      return act === "remove" ? tx.remove(kind, key) : tx.get(kind, key);
    });
  const property = fc.asyncProperty(fc.array(fc.array(step, { maxLength: 6 }), { minLength: 2 }), async (rules) => {
    const kind = `kind${round++}`;
    const play = async (store) => {
      const seen = [];
      for (const half of [rules.slice(0, rules.length >> 1), rules.slice(rules.length >> 1)]) {
        // Each begins with the chain, so that their order is the order given.
        const inOrder = half.map((steps) => ruleOf(kind, [["append"], ...steps]));
        seen.push(await Promise.all(inOrder.map((rule) => store.transact(rule).catch(() => "threw"))));
      }
      return [seen, await store.read((view) => view.list(kind))];
    };
    expect(await play(database)).toEqual(await play(file));
  });
  await fc.assert(property, { seed: 8, numRuns: 60 });
});

test("of nodes that each act only if a row is absent or a list is empty, one does", async () => {
  const { stores } = await threeNodes();
  const ways = {
    absent: (tx, kind) => !tx.get(kind, "key") && !tx.put(kind, "key", 1),
    owned: (tx, kind, node) => tx.list(kind, "owner").length === 0 && !tx.put(kind, `${node}`, 1, "owner"),
    any: (tx, kind, node) => tx.list(kind).length === 0 && !tx.put(kind, `${node}`, 1, `${node}`),
    skewed: (tx, kind, node) => ["0", "1", "2"].every((key) => !tx.get(kind, key)) && !tx.put(kind, `${node}`, 1),
  };
  for (let round = 0; round < 15; round++) {
    for (const [way, claim] of Object.entries(ways)) {
      const won = await Promise.all(stores.map((store, node) => store.transact((tx) => claim(tx, way + round, node))));
      expect(won.filter(Boolean), way).toHaveLength(1);
    }
  }
});

test("three nodes that move amounts between hot rows, in every order, all get through and lose nothing", async () => {
  const { stores } = await threeNodes();
  const move = (from, to) => (tx) => {
    tx.put("account", from, (tx.get("account", from) ?? 0) - 1);
    tx.put("account", to, (tx.get("account", to) ?? 0) + 1);
    appendNext(to)(tx);
  };
  const worker = async (store, offset) => {
    for (let turn = offset; turn < offset + 24; turn++) await store.transact(move("abc"[turn % 3], "cbad"[turn % 4]));
  };
  const reader = async (store) => {
    for (let turn = 0; turn < 24; turn++) {
      const amounts = await store.read((view) => [..."abcd"].map((key) => view.get("account", key) ?? 0));
      expect(amounts.reduce((sum, amount) => sum + amount)).toBe(0);
    }
  };
  await Promise.all(stores.flatMap((store, node) => [worker(store, node), worker(store, node + 5), reader(store)]));
  expect(await stores[0].read((view) => [..."abcd"].map((key) => view.get("account", key)))).toEqual([
    -12, -12, -12, 36,
  ]);
  expect(await stores[1].records(everything)).toHaveLength(144);
});

test("runs that are blocked hold up no other, in their batch or after it", async () => {
  const url = await postgres().createDatabase();
  const [store, other] = [await storeAt(url), await sessionAt(url)];
  const stuck = [..."abcdef"];
  for (const chain of stuck) await other.hold(headName(chain));
  const count = (chain) => (tx) => [tx.get("gate", "gate"), tx.put("run", chain, 1), appendNext(chain)(tx)][2];
  const blocked = Promise.all(stuck.map((chain) => store.transact(count(chain))));
  for (let seq = 1; seq <= 5; seq++) expect(await store.transact(count("free"))).toBe(seq);
  expect((await store.records(everything)).map(({ chain }) => chain)).toEqual(Array(5).fill("free"));
  await other.release();
  expect(await blocked).toEqual(stuck.map(() => 1));
});

test.each([
  ["a kill of its parent", (operator) => operator.kill("main"), "killed"],
  ["`pause --all`", (operator) => operator.pauseAll(), "paused"],
])("an admission that was judged before %s, and is still waiting to commit, is refused", async (_, act, code) => {
  const url = await postgres().createDatabase();
  const { join, operator } = await gateAt(url, { tools: { read: "allow" } });
  const [child, other] = [await join("child", { parent: "main" }), await sessionAt(url)];
  expect(await child.send("read")).toBe("allow");
  await other.hold(headName(child.gate.id));
  const admission = child.send("read");
  await other.untilWaiting(1);
  await act(operator);
  await other.release();
  expect(await admission).toBe(code);
});

test("credentials that are being issued or revoked hold up no run", async () => {
  const url = await postgres().createDatabase();
  const { send, operator } = await gateAt(url, { tools: { read: "allow" } });
  const { id } = await operator.issueCredential({ role: "workload", run: "old" });
  const other = await sessionAt(url);
  // An act waits here in the middle of its commit, with all its locks held.
  await other(dawdleIn("gate"));
  const acts = [() => operator.issueCredential({ role: "workload", run: "new" }), () => operator.revokeCredential(id)];
  for (const act of acts) {
    await other.hold("dawdle");
    const acting = act();
    await other.untilWaiting(1);
    expect(await send("read")).toBe("allow");
    await other.release();
    await acting;
  }
  expect((await operator.verify()).faults).toEqual([]);
});

test("an approval that three nodes race for is spent once", async () => {
  const { connect, join, decide, operator } = await gateAt(await postgres().createDatabase(), {
    tools: { ship: "ask" },
  });
  const nodes = await Promise.all([1, 2, 3].map(async () => join("main", { via: await connect() })));
  for (let id = 0; id < 5; id++) {
    await operator.approve((await decide("ship", { id })).request);
    const answers = await Promise.all([...nodes, ...nodes].map(({ send }) => send("ship", { id })));
    expect(answers.sort()).toEqual(["allow", ...Array(5).fill("needs_human")]);
  }
});

test("a reader is not shown a position while a lower one has yet to commit, and writers do not wait for either", async () => {
  const { url, stores } = await threeNodes();
  const other = await sessionAt(url);
  await other(dawdleIn("slow"));
  await other.hold("dawdle");
  const slow = stores[0].transact(appendNext("slow"));
  await other.untilWaiting(1);
  await stores[1].transact(appendNext("quick"));
  const page = stores[2].records(everything);
  await other.untilWaiting(2);
  await stores[1].transact(appendNext("quick"));
  await other.release();
  await slow;
  expect((await page).map(({ hash }) => hash)).toEqual(["slow-1", "quick-1"]);
});

test("a rule over more rows than there are locks commits, and is read back in a few round trips", async () => {
  const { stores } = await threeNodes();
  const keys = Array.from({ length: 20_000 }, (_, key) => `${key}`);
  await stores[0].transact((tx) => keys.map((key) => tx.put("kind", key, { key })));
  const trips = vi.spyOn(Session.prototype, "call");
  expect(await stores[1].read((view) => keys.map((key) => view.get("kind", key).key))).toEqual(keys);
  expect(trips.mock.calls.length).toBeLessThan(20);
  trips.mockRestore();
});

test("a node that keeps finding chains moved by another reads ahead, and then judges their calls once", async () => {
  const [here, there] = (await threeNodes()).stores;
  const chains = [..."abcd"];
  const triesOn = async (chain) => {
    const rule = vi.fn(appendNext(chain));
    await here.transact(rule);
    return rule.mock.calls.length;
  };
  for (const chain of chains) await triesOn(chain);
  await until(async () => {
    for (const chain of chains) await there.transact(appendNext(chain));
    return (await triesOn("a")) + (await triesOn("b")) + (await triesOn("c")) + (await triesOn("d")) < 8;
  });
  const records = await here.records(everything);
  for (const chain of chains) {
    const numbers = records.filter((record) => record.chain === chain).map(({ seq }) => seq);
    expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  }
});

test("a full queue refuses at once, and has room for an operator's act, which goes first", async () => {
  const store = await storeAt(await postgres().createDatabase());
  const routine = Array.from({ length: 10_000 }, () => store.transactRoutine(appendNext("c")));
  const refusal = store.transactRoutine(appendNext("c")).catch((error) => error);
  const act = store.transact(appendNext("c"));
  expect(await Promise.race([refusal, act])).toMatchObject({
    ...UNAVAILABLE,
    message: expect.stringMatching(/too many/),
  });
  expect(await act).toBe(1);
  const committed = (await Promise.allSettled(routine)).filter(({ status }) => status === "fulfilled").length;
  expect(await store.transact(appendNext("c"))).toBe(committed + 2);
});

test("a lock that is never released is a refusal, with nothing written", async () => {
  const url = await postgres().createDatabase();
  const [store, other] = [await storeAt(url), await sessionAt(url)];
  await other.hold(rowName("kind", "key"));
  await expect(store.transact((tx) => tx.put("kind", "key", 1))).rejects.toMatchObject(UNAVAILABLE);
  await other.release();
  expect(await store.revision()).toBe(0);
});

test("a change is announced to other nodes, also after their listening was cut off", async () => {
  const { url, stores } = await threeNodes();
  const [other, heard] = [await sessionAt(url), vi.fn()];
  stores[1].watch(heard);
  for (const calls of [1, 3]) {
    await until(() => heard.mock.calls.length === calls);
    await stores[0].transact((tx) => tx.put("kind", "key", calls));
    await until(() => heard.mock.calls.length === calls + 1);
    await other("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'");
  }
});

test("an approval and a kill wake held calls on another node when no notification comes", async () => {
  const policy = { tools: { ship: "ask" }, approvals: { wait: "10m" } };
  const { keeper, send, operator } = await gateAt(await postgres().createDatabase(), policy);
  vi.spyOn(keeper.ledger.store, "watch").mockImplementation(() => {});
  const [first, second] = [send("ship", { id: 1 }), send("ship", { id: 2 })];
  await until(async () => (await operator.pending()).length === 2);
  await operator.approve((await operator.pending()).find(({ args }) => args.id === 1).id);
  expect(await first).toBe("allow");
  await operator.kill("main");
  expect(await second).toMatch(/^killed/);
});
