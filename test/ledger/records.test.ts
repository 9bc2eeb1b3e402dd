import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { parseJson } from "../../src/base/json/parse.ts";
import { createGate, DAY, openDatabase } from "../support/gate.ts";
import { until } from "../support/site.ts";

const POLICY = { tools: { read: "allow", send: "ask" } };
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const at = (seq) => `chain != 'gate' AND seq = ${seq}`;

/** Run `main` has 8 records. With `pruned`, the first three are gone. */
async function history(pruned = false) {
  const world = await createGate(POLICY);
  for (let n = 2; n <= 8; n++) {
    if (n === 4) world.pass(DAY);
    await world.send("read", { n });
  }
  if (pruned) expect(await world.operator.prune(world.now())).toBe(4);
  const database = openDatabase(world.site.state);
  const faults = async (checkpoint) =>
    (await world.operator.verify(checkpoint)).faults
      .map(({ run, seq, message }) => `${run} ${seq} ${message}`)
      .join("\n");
  return { ...world, database, faults };
}

test("a record says when, who, what and why, and is hashed as documented", async () => {
  const { gate, keeper, now, records, site } = await createGate(POLICY);
  const long = "word ".repeat(1000);
  gate.report(
    await gate.admit({ tool: "read", server: "s", args: { long, id: parseJson("12345678901234567891") } }),
    "ok",
  );
  await keeper.outcomes.flush();
  const [start, decision, outcome] = await records({ run: "main" });
  expect(decision).toEqual({
    at: now().toISOString(),
    run: "main",
    chain: start.chain,
    seq: 2,
    kind: "decision",
    tool: "read",
    server: "s",
    verdict: "allow",
    violations: [],
    args: {
      long: `${long.slice(0, 256)}[gatelatch:cut from 5000 characters, sha256 ${sha256(long)}]`,
      id: parseJson("12345678901234567891"),
    },
    rule: expect.stringMatching(/^gatelatch.yaml:\d+$/),
    policy: expect.stringMatching(/^[\da-f]{16}$/),
    hash: sha256(
      start.hash +
        openDatabase(site.state)
          .prepare(`SELECT body FROM records WHERE ${at(2)}`)
          .get([]).body,
    ),
  });
  expect(outcome).toMatchObject({ kind: "outcome", outcomes: { ok: [2] } });
});

test("no arguments make a record large, or `log` and `pending` unreadable", async () => {
  const { send, records, operator } = await createGate(POLICY);
  const deep = parseJson("[".repeat(128) + "]".repeat(128));
  const number = parseJson(`${"7".repeat(997)}e20`);
  await send("send", { many: Array(50_000).fill("item"), deep, number, "\ud800": "\0", last: "kept" });
  const [record] = await records({ kind: "decision" });
  expect(record.args).toMatchObject({ number, last: "kept" });
  expect(record.args.many.at(-1)).toMatch(/cut \d+ more items, sha256/);
  expect((await operator.pending())[0].args).toMatchObject({ deep, number, many: { length: 50_000 } });
  expect((await operator.verify()).ok).toBe(true);
});

describe.each([false, true])("verify (pruned: %s)", (pruned) => {
  test.each([
    ["an edit", `UPDATE records SET body = replace(body, 'allow', 'deny') WHERE ${at(5)}`, /^main 5 .*edited/],
    ["bytes that are not text", `UPDATE records SET body = CAST(x'ff' AS TEXT) WHERE ${at(5)}`, /^main 5 .*edited/],
    ["text after a NUL", `UPDATE records SET body = body || char(0) || 'x' WHERE ${at(8)}`, /^main 8 .*edited/],
    ["a removal", `DELETE FROM records WHERE ${at(5)}`, /^main 6 Record 5 .*removed/],
    ["the oldest removed", "DELETE FROM records WHERE chain != 'gate' AND seq <= 4", /^main 5 .*removed/],
    ["a new order", `UPDATE records SET position = 99 WHERE ${at(5)}`, /main 5 .*out of order/],
    [
      "a swap",
      "UPDATE records SET seq = -seq WHERE seq IN (5, 6); UPDATE records SET seq = 11 + seq WHERE seq < 0",
      /^main 6/,
    ],
    ["a run's row removed", "DELETE FROM rows WHERE kind = 'run'", /was removed/],
  ])("finds %s", async (_, sql, fault) => {
    const { database, faults, operator, now } = await history(pruned);
    expect(await faults(await operator.checkpoint())).toBe("");
    database.exec(sql);
    expect(await faults()).toMatch(fault);
    await expect(operator.prune(now())).rejects.toThrow("would hide the faults");
    expect((await operator.incident("main").catch(() => ({ verification: { ok: false } }))).verification.ok).toBe(
      false,
    );
  });

  test("finds a cut tail, and one written again, only by a checkpoint", async () => {
    const { database, faults, operator, join, connect } = await history(pruned);
    const checkpoint = await operator.checkpoint();
    database.exec(`DELETE FROM records WHERE ${at(8)}`);
    expect([await faults(), await faults(checkpoint)]).toEqual(["", expect.stringMatching(/^main 8 .*was cut/)]);
    await (await join("main", { via: await connect() })).send("read", { other: 1 });
    expect([await faults(), await faults(checkpoint)]).toEqual(["", expect.stringMatching(/^main 8 .*rewritten/)]);
    expect(await faults({ ...checkpoint, ledger: "other" })).toMatch("another ledger");
  });
});

test.each([
  ["a kill", "UPDATE rows SET body = json_remove(body, '$.ended') WHERE kind = 'run'", /holds this `kill`/],
  ["a clip", "UPDATE rows SET body = json_set(body, '$.clipped', json('[]')) WHERE kind = 'run'", /holds this `clip`/],
  ["a pause", "UPDATE rows SET body = json_remove(body, '$.paused') WHERE kind = 'gate'", /holds this `pause`/],
  ["a parent", "UPDATE rows SET body = json_remove(body, '$.parent') WHERE kind = 'run'", /^child 1 .*`start`/],
  ["a dead run's name", "DELETE FROM rows WHERE kind = 'name' AND key = 'main'", /name no longer leads/],
  ["the record of a kill", `DELETE FROM records WHERE body LIKE '%"kill"%'`, /was cut/],
])("verify finds that %s was undone by hand", async (_, sql, fault) => {
  const { database, faults, operator, join, send } = await history();
  await join("child", { parent: "main" });
  await send("read", { seq: 1, kind: "kill" });
  for (const act of ["pause", "resume", "clip", "unclip", "clip", "kill"]) await operator[act]("main", "Read");
  await operator.pauseAll();
  expect(await faults()).toBe("");
  database.exec(sql);
  expect(await faults()).toMatch(fault);
});

test("a credential that is removed with its record leaves a cut tail, which is found and never written over", async () => {
  const { database, faults, operator } = await history();
  await operator.issueCredential({ role: "operator" });
  database.exec(`DELETE FROM records WHERE body LIKE '%"issue"%'; DELETE FROM rows WHERE kind = 'credential'`);
  expect(await faults()).toMatch(/was cut/);
  await expect(operator.pauseAll()).rejects.toThrow(/lost records/);
});

test("pruning everything forgets no kill, and chains go on from where they were", async () => {
  const { operator, send, join, pass, now, faults, records } = await history();
  const dead = await join("dead");
  await operator.kill("dead");
  const checkpoint = await operator.checkpoint();
  pass(1);
  expect(await operator.prune(now())).toBe(11);
  expect([await send("read"), await dead.send("read")]).toEqual(["allow", "killed"]);
  expect(await records()).toMatchObject([
    { kind: "prune", removed: 11, by: "olive" },
    { run: "main", seq: 9 },
    { run: "dead", seq: 3 },
  ]);
  expect(await faults(checkpoint)).toBe("");
});

test("the log filters by what a record is, not by what its arguments say", async () => {
  const { send, join, pass, now, records } = await createGate(POLICY);
  await send("read", { tool: "drop", verdict: "deny", code: "purpose_exceeded", kind: "start" });
  pass(1);
  await (await join("child", { parent: "main" })).send("drop", {}, { server: "db" });
  await (await join("other")).send("send");
  const found = async (filter) => (await records(filter)).map(({ run, tool = "start" }) => `${run} ${tool}`).join();
  for (const filter of [{ tool: "drop" }, { tool: "db/drop" }, { verdict: "deny" }, { code: "purpose_exceeded" }]) {
    expect(await found(filter)).toBe("child drop");
  }
  expect(await found({ run: "main", kind: "start" })).toBe("main start,child start");
  expect(await found({ since: now(), kind: "decision" })).toBe("child drop,other send");
  await expect(records({ run: "typo" })).rejects.toThrow("No run is named `typo`");
});

test("following gives each record once, across a restart and new children", async () => {
  const { operator, join } = await createGate(POLICY);
  const [stop, seen] = [new AbortController(), []];
  const following = (async () => {
    for await (const page of operator.log({ run: "main" }, stop.signal))
      seen.push(...page.map(({ record }) => `${record.run} ${record.kind}`));
  })();
  await until(() => seen.length === 1);
  await operator.kill("main");
  await operator.restart("main");
  await join("other");
  await join("child", { parent: "main" });
  await until(() => seen.length >= 4);
  stop.abort();
  await following;
  expect(seen).toEqual(["main start", "main kill", "main start", "child start"]);
});

test("an incident counts a call whose reply was lost as one that may have had its effect", async () => {
  const { gate, keeper, operator } = await createGate(POLICY);
  const admission = await gate.admit({ tool: "read", args: {} });
  gate.report(admission, "lost");
  await keeper.outcomes.flush();
  expect((await operator.incident("main")).summary.withoutOutcome).toMatchObject([{ seq: admission.seq }]);
});

test("an incident holds the run's family and nothing else, even beside a damaged record", async () => {
  const { gate, keeper, send, join, operator, site } = await createGate(POLICY);
  gate.report(await gate.admit({ tool: "read", args: {} }), "error");
  await (await join("child", { parent: "main" })).send("read");
  await (await join("stranger")).send("read");
  await send("send");
  await keeper.outcomes.flush();
  const report = await operator.incident("main");
  expect(report).toMatchObject({
    summary: {
      verdicts: { allow: 2, ask: 1 },
      codes: { needs_human: 1 },
      outcomes: { error: 1 },
      withoutOutcome: [{ run: "child", seq: 2, tool: "read" }],
    },
    runs: [{ run: "main" }, { run: "child" }],
    pending: [{ tool: "send" }],
    verification: { ok: true },
  });
  expect(JSON.stringify(report)).not.toMatch("stranger");
  openDatabase(site.state).exec(`UPDATE records SET body = 'junk' WHERE ${at(1)}`);
  const damaged = await operator.incident("child");
  expect(damaged).toMatchObject({ ancestors: [{ run: "main" }], verification: { ok: false } });
  expect(damaged.records.map(({ kind }) => kind)).toEqual(["create", "unreadable", "decision"]);
});
