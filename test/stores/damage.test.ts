import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Ledger } from "../../src/ledger/ledger.ts";
import { createGate, openDatabase } from "../support/gate.ts";
import { createSite, until } from "../support/site.ts";

const RECOVERY = /move that folder aside, and run `gatelatch store restore FILE`/;
const file = (state, suffix = "") => join(state, `ledger.db${suffix}`);

const HARMS = [
  ["a group-writable folder", (state) => fs.chmodSync(state, 0o770), /chmod 700/],
  ["a group-writable file", (state) => fs.chmodSync(file(state), 0o660), /chmod 600/],
  ["a world-writable log", (state) => fs.chmodSync(file(state, "-wal"), 0o602), /chmod 600/],
  [
    "another user's state",
    () => {
      const mock = vi.spyOn(process, "geteuid").mockReturnValue(process.geteuid() + 1);
      onTestFinished(() => mock.mockRestore());
    },
    /belongs to another user/,
  ],
  ["a deleted file", (state) => fs.rmSync(file(state)), RECOVERY],
  ["an empty file", (state) => fs.truncateSync(file(state)), RECOVERY],
  ["a truncated file", (state) => fs.truncateSync(file(state), 4096), RECOVERY],
  [
    "garbage",
    (state) => fs.writeFileSync(file(state), Buffer.alloc(fs.statSync(file(state)).size, "junk"), { flag: "r+" }),
    RECOVERY,
  ],
  ["emptied tables", (state) => openDatabase(state).exec("DELETE FROM rows; DELETE FROM records"), RECOVERY],
  ["a dropped table", (state) => openDatabase(state).exec("DROP TABLE records; DROP TABLE rows"), RECOVERY],
  [
    "rows that are not text",
    (state) =>
      openDatabase(state).exec("UPDATE rows SET body = CAST(x'ff00' AS TEXT); UPDATE revision SET number = 99"),
    RECOVERY,
  ],
];

test.each(HARMS)("opening refuses %s, and rebuilds nothing", async (_, harm, advice) => {
  const { state } = createSite();
  await (await Ledger.open(state)).store.close();
  // The copy has no connection that is still waiting to be collected.
  const copy = `${state}-copy`;
  fs.mkdirSync(copy, 0o700);
  for (const name of ["ledger.db", "ledger.marker"]) fs.copyFileSync(join(state, name), join(copy, name));
  fs.writeFileSync(file(copy, "-wal"), "", { mode: 0o600 });
  harm(copy);
  for (const _attempt of [1, 2]) {
    await expect(Ledger.open(copy)).rejects.toMatchObject({
      code: "store_unavailable",
      message: expect.stringMatching(advice),
    });
  }
});

test.each([
  ...HARMS,
  ["a deleted folder", (state) => fs.rmSync(state, { recursive: true }), RECOVERY],
  [
    "a copy in its file's place",
    (state) => {
      fs.copyFileSync(file(state), file(state, ".copy"));
      fs.renameSync(file(state, ".copy"), file(state));
    },
    /was deleted or replaced/,
  ],
  ["a deleted log", (state) => fs.rmSync(file(state, "-wal")), RECOVERY],
  ["an emptied log", (state) => fs.truncateSync(file(state, "-wal")), RECOVERY],
  ["a deleted index", (state) => fs.rmSync(file(state, "-shm")), RECOVERY],
])("an open gate stops at %s", async (_, harm, advice) => {
  const { site, send, decide } = await createGate({ tools: { read: "allow" } });
  openDatabase(site.state).exec("PRAGMA wal_checkpoint(TRUNCATE)");
  // File times move in ticks, and an overwrite is noticed by its time.
  await until(() => Date.now() - fs.statSync(file(site.state)).mtimeMs > 25);
  expect([await send("read"), await send("read")]).toEqual(["allow", "allow"]);
  harm(site.state);
  const harmedAt = performance.now();
  await until(() => performance.now() - harmedAt > 10);
  for (const _attempt of [1, 2]) {
    expect(await decide("read")).toMatchObject({
      verdict: "deny",
      violations: [{ code: "store_unavailable", message: expect.stringMatching(advice) }],
    });
  }
});

test("a run whose records were cut off is refused, and its chain does not go on from the cut", async () => {
  const { site, operator, connect, join, records } = await createGate({ tools: { read: "allow" } });
  await operator.pause("main");
  await operator.resume("main");
  openDatabase(site.state).exec("DELETE FROM records WHERE seq > 1; UPDATE revision SET number = number + 1");
  const { decide } = await join("main", { via: await connect() });
  expect((await decide("read")).violations).toMatchObject([{ message: expect.stringMatching("has lost records") }]);
  expect(await records({ kind: "decision" })).toEqual([]);
});

test("another program's database is not taken for a ledger", async () => {
  const { state } = createSite();
  fs.mkdirSync(state, 0o700);
  openDatabase(state).exec("CREATE TABLE notes (text)");
  fs.chmodSync(file(state), 0o600);
  await expect(Ledger.open(state)).rejects.toThrow(/is not a Gatelatch ledger/);
});

test("a damaged byte in the schema gives a message, not a crash", async () => {
  const site = createSite();
  await site.ok("pause", "--all");
  // The log has a copy of the first page.
  fs.truncateSync(file(site.state, "-wal"));
  const bytes = fs.readFileSync(file(site.state));
  bytes[bytes.indexOf("number INTEGER") + 8] = 0xff;
  fs.writeFileSync(file(site.state), bytes);
  expect(await site.run(["status"])).toMatchObject({ code: 1, stderr: expect.stringMatching(RECOVERY) });
});

test("new state is private, whatever the umask", async () => {
  const before = process.umask(0);
  onTestFinished(() => process.umask(before));
  const { site } = await createGate();
  const names = ["", ...fs.readdirSync(site.state, { recursive: true })];
  expect(names.filter((name) => fs.statSync(join(site.state, name)).mode & 0o077)).toEqual([]);
});

test("`verify` reports an index that disagrees with its table", async () => {
  const site = createSite();
  const ledger = await Ledger.open(site.state);
  await ledger.store.close();
  openDatabase(site.state).exec(
    `PRAGMA writable_schema = ON;
     UPDATE sqlite_schema SET sql = replace(sql, '(kind, owner)', '(kind, body)') WHERE name = 'rows_by_owner'`,
  );
  const { code, stdout } = await site.run(["verify"]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/The store is damaged: .*rows_by_owner/)]);
});
