import { expect, test } from "vitest";

const recordOf = (chain, seq, body = `{"n":${seq}}`) => ({ chain, seq, body, hash: `${chain}-${seq}` });
const appendNext = (chain) => (tx) => tx.append(recordOf(chain, (tx.head(chain)?.seq ?? 0) + 1));
const everything = { after: 0, limit: 10_000 };

/** What every `Store` must do. `connectTwice` gives two connections to one new store, and closes them afterwards. */
export function storeContract(connectTwice) {
  test("rows are seen by their own transaction, and by others once it commits", async () => {
    const [a, b] = await connectTwice();
    expect(await b.read((view) => view.get("kind", "key"))).toBeUndefined();
    const seen = await a.transact((tx) => {
      tx.put("kind", "key", { n: 1 });
      tx.sync();
      return [tx.get("kind", "key"), tx.list("kind"), tx.get("other", "key")];
    });
    expect(seen).toEqual([{ n: 1 }, [{ n: 1 }], undefined]);
    expect(await b.read((view) => view.get("kind", "key"))).toEqual({ n: 1 });
    await a.transact((tx) => tx.remove("kind", "key"));
    expect(await b.read((view) => [view.get("kind", "key"), view.list("kind")])).toEqual([undefined, []]);
  });

  test("lists keep the order of first putting, and can be narrowed to an owner", async () => {
    const [a, b] = await connectTwice();
    await a.transact((tx) => {
      for (const [key, owner] of ["zx", "ay", "mx", "zx"]) tx.put("kind", key, key, owner);
    });
    expect(await b.read((view) => [view.list("kind"), view.list("kind", "x"), view.list("kind", "w")])).toEqual([
      ["z", "a", "m"],
      ["z", "m"],
      [],
    ]);
  });

  test("a rule that throws leaves nothing behind, in the store or in a cache", async () => {
    const [a, b] = await connectTwice();
    await a.transact(appendNext("c"));
    const failing = a.transact((tx) => {
      appendNext("c")(tx);
      tx.put("kind", "key", 1);
      throw new Error("no");
    });
    await expect(failing).rejects.toThrow();
    for (const store of [a, b]) {
      expect(await store.transact((tx) => [tx.get("kind", "key"), tx.head("c").seq])).toEqual([undefined, 1]);
    }
  });

  test("a rule that only appends never commits on a row that has changed", async () => {
    const [a, b] = await connectTwice();
    const admit = (tx) => {
      appendNext("c")(tx);
      return tx.get("kind", "state");
    };
    for (const state of ["live", "paused", "killed"]) {
      await b.transact((tx) => tx.put("kind", "state", state));
      expect([await a.transact(admit), await a.transact(admit)]).toEqual([state, state]);
    }
    expect(await a.records(everything)).toHaveLength(6);
  });

  test("writers at once lose no update and never fork a chain", async () => {
    const stores = await connectTwice();
    const count = (tx) => tx.put("kind", "n", (tx.get("kind", "n") ?? 0) + 1);
    await Promise.all(
      Array.from({ length: 90 }, (_, n) => stores[n % 2].transact(n % 9 < 3 ? count : appendNext("c"))),
    );
    expect(await stores[0].read((view) => view.get("kind", "n"))).toBe(30);
    expect((await stores[1].records(everything)).map(({ seq }) => seq)).toEqual(
      Array.from({ length: 60 }, (_, n) => n + 1),
    );
  });

  test.each([1, 128, 129])("%i records commit together", async (count) => {
    const [a, b] = await connectTwice();
    await a.transact(appendNext("c"));
    await a.transact((tx) => Array.from({ length: count }, () => appendNext("c")(tx)));
    expect(await b.read((view) => view.head("c"))).toMatchObject({ seq: count + 1, hash: `c-${count + 1}` });
  });

  test("chains stay whole and readable when writers take turns of every length", async () => {
    const stores = await connectTwice();
    const lengths = { c: 0, d: 0, e: 0 };
    for (const [turn, count] of [1, 40, 2, 1100, 1, 31, 33, 1, 1200, 5, 1].entries()) {
      const chain = "cde"[turn % 3];
      await Promise.all(Array.from({ length: count }, () => stores[turn % 2].transact(appendNext(chain))));
      lengths[chain] += count;
      if (turn % 4 === 3) continue;
      for (const [name, length] of Object.entries(lengths).filter(([, length]) => length > 0)) {
        const seen = (view) => [view.head(name).seq, view.record(name, 1), view.record(name, length)];
        expect(await stores[(turn + 1) % 2].read(seen)).toEqual([length, recordOf(name, 1), recordOf(name, length)]);
      }
    }
    const hashes = (await stores[0].records(everything)).map(({ hash }) => hash);
    expect([hashes.length, new Set(hashes).size]).toEqual([2415, 2415]);
  });

  test("the revision moves with rows and not with records", async () => {
    const [a, b] = await connectTwice();
    await a.transact(appendNext("c"));
    const seen = [await b.revision()];
    for (const rule of [(tx) => tx.put("kind", "key", 1), appendNext("c"), (tx) => tx.remove("kind", "key")]) {
      await a.transact(rule);
      seen.push(await b.revision());
    }
    expect([seen[0], seen[2]]).toEqual([0, seen[1]]);
    expect(new Set(seen).size).toBe(3);
  });

  test("records are filtered and paged in order, and removed from the start", async () => {
    const [a, b] = await connectTwice();
    expect(await b.lastPosition()).toBe(0);
    for (const chain of "cdcdc") await a.transact(appendNext(chain));
    const positions = (await b.records(everything)).map(({ position }) => position);
    const hashes = async (query) => (await b.records({ ...everything, ...query })).map(({ hash }) => hash).join(" ");
    expect(await b.lastPosition()).toBe(positions[4]);
    expect(await hashes({ after: positions[0], limit: 2 })).toBe("d-1 c-2");
    expect(await hashes({ through: positions[3], chains: ["c"] })).toBe("c-1 c-2");
    expect(await hashes({ containing: ['"n"', ":2"] })).toBe("c-2 d-2");
    expect(await hashes({ atLeast: '{"n":2' })).toBe("c-2 d-2 c-3");
    expect([await hashes({ containing: ["%"] }), await hashes({ chains: [] })]).toEqual(["", ""]);
    expect(await b.read((view) => view.head("d").seq)).toBe(2);
    await a.transact((tx) => tx.removeRecordsThrough(positions[3]));
    expect(await b.read((view) => [view.head("d"), view.record("c", 2), view.record("c", 3)])).toEqual([
      undefined,
      undefined,
      recordOf("c", 3),
    ]);
  });

  test("a search goes on past any number of records that do not match", async () => {
    const [a, b] = await connectTwice();
    const append = (tx, seq) => tx.append(recordOf("c", seq, seq % 10_000 > 1 ? "{}" : '{"wanted":1}'));
    await a.transact((tx) => Array.from({ length: 20_002 }, (_, index) => append(tx, index + 1)));
    const found = async (limit) => (await b.records({ after: 0, limit, containing: ["wanted"] })).map(({ seq }) => seq);
    expect(await found(9)).toEqual([1, 10_000, 10_001, 20_000, 20_001]);
    expect(await found(4)).toEqual([1, 10_000, 10_001, 20_000]);
  });

  test("text and numbers come back exactly", async () => {
    const [a, b] = await connectTwice();
    const row = { text: "\0 \ud800 😀 '\n", big: "x".repeat(100_000), n: 2 ** 53 - 1, yes: true };
    const record = recordOf("c", 2 ** 40 + 1, JSON.stringify(row));
    await a.transact((tx) => {
      tx.put("kind", "é'😀", row);
      tx.append(record);
    });
    expect(await b.read((view) => view.get("kind", "é'😀"))).toEqual(row);
    expect(await b.records(everything)).toMatchObject([record]);
    expect(await b.faults()).toEqual([]);
  });

  test("a dump is of one moment, and loads whole into an empty store only", async () => {
    const [[a, b], [copy, other]] = [await connectTwice(), await connectTwice()];
    await a.transact((tx) => {
      for (const [key, owner] of ["zx", "ay", "mx"]) tx.put("kind", key, `${key}\0\ud800`, owner);
      for (let n = 0; n < 2500; n++) appendNext("cd"[n % 2])(tx);
    });
    await a.transact((tx) => tx.removeRecordsThrough(3));
    const contents = async (store) => [
      await store.read((view) => [view.list("kind"), view.list("kind", "x"), view.head("c").seq, view.record("d", 9)]),
      await store.records(everything),
    ];
    const before = await contents(a);
    async function* disturbed(failure) {
      for await (const portion of a.dump()) {
        yield portion;
        if (failure && "records" in portion) throw failure;
        if (!failure) await b.transact((tx) => [appendNext("c")(tx), tx.put("kind", "late", 1)]);
      }
    }
    const failure = new Error("The source broke.");
    await expect(copy.load(disturbed(failure))).rejects.toBe(failure);
    expect([await other.revision(), await other.lastPosition()]).toEqual([0, 0]);
    await copy.load(disturbed());
    expect(await contents(other)).toEqual(before);
    expect(await other.revision()).not.toBe(0);
    await expect(copy.load(a.dump())).rejects.toMatchObject({ code: "refused" });
    await other.transact(appendNext("c"));
    expect((await copy.records(everything)).at(-1)).toMatchObject({ chain: "c", seq: 1251 });
  });

  test("a closed store refuses everything, and leaves the other alone", async () => {
    const [a, b] = await connectTwice();
    await a.transact(appendNext("c"));
    await a.close();
    for (const use of [() => a.transact(appendNext("c")), () => a.read(() => 1), () => a.revision()]) {
      await expect(use()).rejects.toMatchObject({ code: "store_unavailable" });
    }
    await b.transact(appendNext("c"));
    expect(await b.records(everything)).toHaveLength(2);
  });
}
