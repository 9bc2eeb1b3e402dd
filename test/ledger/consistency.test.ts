import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { verify } from "../../src/ledger/audit.ts";
import { linkHash } from "../../src/ledger/chain.ts";
import { Image } from "../../src/ledger/image.ts";
import { startRun } from "../../src/ledger/runs.ts";
import { createGate, DAY, HOUR, MINUTE, openDatabase } from "../support/gate.ts";

const policyWith = (per = "day") => ({
  tools: {
    send: "ask",
    mail: "ask",
    pay: { action: "allow", spend: { timed: "args.amount", job: "args.amount" } },
  },
  budgets: { timed: { limit: 1e6, per }, job: { limit: 1e6, per: "run" } },
  approvals: { wait: "0s", expires: "30d" },
  run: { halt: "off" },
});

const faultsOf = async (operator) => (await operator.verify()).faults.map(({ message }) => message).join("\n");

const tool = (name, version = 1) => ({ name, description: `Version ${version}.`, inputSchema: { type: "object" } });
const pinOf = (name) => `kind = 'pin' AND body ->> 'tool' = '${name}'`;

async function history(pruned) {
  const world = await createGate(policyWith());
  const { decide, send, operator, pass, gate } = world;
  const ask = async (to, tool = "send") => (await decide(tool, { to })).request;
  await send("pay", { amount: 1 });
  await operator.approve(await ask("old"));
  await operator.issueCredential({ role: "operator", label: "old" });
  await gate.sight("old", [tool("old")], true);
  pass(HOUR);
  if (pruned) await operator.prune(world.now());
  const ids = {};
  for (const state of ["pending", "approved", "spent", "rejected", "revoked"]) ids[state] = await ask(state);
  for (const state of ["approved", "spent", "revoked"]) await operator.approve(ids[state]);
  await send("send", { to: "spent" });
  await operator.reject(ids.rejected);
  await operator.revoke(ids.revoked);
  await operator.approve(await ask("any", "mail"), { duration: DAY });
  await operator.revokeCredential((await operator.issueCredential({ role: "workload", run: "main" })).id);
  await operator.issueCredential({ role: "workload", run: "main", label: "live" });
  gate.report(await gate.admit({ tool: "pay", args: { amount: 20.5 } }), "input_required", "state");
  await gate.admit({ tool: "pay", args: { amount: 20.5 } }, { continuation: "state" });
  // Its timer would add a record at any moment.
  await world.keeper.outcomes.flush();
  pass(HOUR);
  await send("pay", { amount: 300 });
  await gate.sight("post", [tool("send"), tool("read"), tool("list"), tool("gone")], true);
  await gate.sight("post", [tool("send", 2), tool("read", 2), tool("late")], true);
  const change = (await operator.pinChanges()).find(({ tool }) => tool === "send");
  await operator.acceptPin({ server: change.id, tool: "send", digest: change.digest });
  openDatabase(world.site.state).exec(`CREATE TABLE gone AS SELECT * FROM rows WHERE ${pinOf("gone")}`);
  await operator.forgetPins(change.id, "gone");
  return world;
}

const set = (kind, path, value, where = "1") =>
  `UPDATE rows SET body = json_set(body, '${path}', ${value}) WHERE kind = '${kind}' AND ${where}`;
const inState = (state) => `body ->> 'state' = '${state}'`;
const TIMED = "key = 'day/timed'";

describe.each([false, true])("verify (pruned: %s) finds", (pruned) => {
  test.each([
    ...["pending", "spent", "rejected", "revoked"].map((state) => [
      `a ${state} request made an approval`,
      set("request", "$.state", "'approved'", inState(state)),
      /stored approval of request/,
    ]),
    [
      "an approval turned to another call",
      set("request", "$.fingerprint", "'0'"),
      /does not bear out the stored approval/,
    ],
    [
      "an approval stored twice",
      `INSERT INTO rows SELECT kind, key || '2', owner, body FROM rows WHERE kind = 'request' AND ${inState("approved")}`,
      /stored approval/,
    ],
    ...["pending", "approved", "rejected"].map((state) => [
      `another expiry for a ${state} request`,
      set("request", "$.expiresAt", "body ->> 'expiresAt' + 1", inState(state)),
      /stored expiry of request/,
    ]),
    ["a grant made wider", set("grant", "$.scopes[#]", "'folder:/'"), /stored grant/],
    ["a grant for another unnamed server", set("grant", "$.upstream", "'0'"), /stored grant/],
    ["a pin turned to another definition", set("pin", "$.pinned.digest", "'0'", pinOf("list")), /pin of `list`/],
    ["a change accepted", set("pin", "$.pinned", "body -> '$.offered[0]'", pinOf("read")), /pin of `read`/],
    [
      "a change passed off as a former pin",
      set("pin", "$.former", "body -> 'offered'", pinOf("read")),
      /pin of `read`/,
    ],
    ["a late tool accepted", set("pin", "$.late", "json('null')", pinOf("late")), /pin of `late`/],
    ["a pin removed", `DELETE FROM rows WHERE ${pinOf("send")}`, /no longer holds this pin of `send`/],
    ["a pin filed elsewhere", `UPDATE rows SET key = key || '0' WHERE ${pinOf("send")}`, /pin of `send`/],
    ["a forgotten pin put back", "INSERT INTO rows SELECT * FROM gone", /No record gives the stored pin of `gone`/],
    ["a server made new", set("server", "$.complete", "json('false')"), /new tools pinned unread/],
    ["a server removed", "DELETE FROM rows WHERE kind = 'server'", /has lost its server.*new tools pinned unread/s],
    [
      "a definition reworded",
      "UPDATE rows SET body = replace(body, 'Version 2', 'Version 3') WHERE kind = 'definition'",
      /definition of `send`.*\n.*definition of `read`/,
    ],
    ["a definition removed", "DELETE FROM rows WHERE kind = 'definition'", /definition of `list`/],
    ["a grant made longer", set("grant", "$.expiresAt", "4e12"), /stored grant/],
    ["a grant for another tool", set("grant", "$.tool", "'send'"), /stored grant/],
    ["a grant given to another run", "UPDATE rows SET owner = 'other' WHERE kind = 'grant'", /stored grant/],
    ["a used pass made new", set("continuation", "$.used", "json('false')"), /stored pass for a retry/],
    [
      "a revoked credential revived",
      "UPDATE rows SET body = json_remove(body, '$.revoked') WHERE kind = 'credential'",
      /stored credential/,
    ],
    ["a credential promoted", set("credential", "$.role", "'operator'"), /stored credential/],
    ["a budget's total removed", `DELETE FROM rows WHERE ${TIMED}`, /`timed` lacks this spend/],
    ["a spend made smaller", set("spending", "$[1][1]", "'20.49'", TIMED), /`timed` is less/],
    ["a spend made older", set("spending", "$[1][0]", "1", TIMED), /`timed` is less/],
    ["the last spend made older", set("spending", "$[2][0]", "1", TIMED), /`timed` lacks this spend/],
    ["a negative spend", set("spending", "$[0][1]", "'-1'", TIMED), /`timed` is less/],
    ["a run's total made smaller", set("spending", "$[0][1]", "'320'", "key LIKE '%/job'"), /`job` is less/],
    ["a row of the wrong shape", `UPDATE rows SET body = '7' WHERE ${TIMED}`, /wrong shape/],
    ["a row that is not JSON", `UPDATE rows SET body = '[' WHERE ${TIMED}`, /`day\/timed` cannot be read/],
  ])("%s", async (_, sql, fault) => {
    const { operator, site } = await history(pruned);
    expect(await faultsOf(operator)).toBe("");
    openDatabase(site.state).exec(sql);
    expect(await faultsOf(operator)).toMatch(fault);
  });
});

test("verify finds a total that was raised, and a spend lost from both a child and its parent", async () => {
  const { operator, site, join } = await history(false);
  await (await join("child", { parent: "main" })).send("pay", { amount: 5 });
  const database = openDatabase(site.state);
  database.exec(set("spending", "$[0][1]", "'2'", TIMED));
  expect(await faultsOf(operator)).toMatch(/^[^\n]*`timed` is more than the records spent[^\n]*$/);
  database.exec(set("spending", "$[0][1]", "CAST(body ->> '$[0][1]' - 5 AS TEXT)", "key LIKE '%/job'"));
  expect(await faultsOf(operator)).toMatch("`job` is less");
});

test("verify finds old records removed behind an anchor that no prune left", async () => {
  const { operator, site } = await history(false);
  const oldest = "FROM records WHERE chain != 'gate' AND seq = 1";
  openDatabase(site.state).exec(
    `INSERT INTO rows SELECT 'anchor', chain, '', json_object('seq', seq, 'hash', hash) ${oldest}; DELETE ${oldest}`,
  );
  expect(await faultsOf(operator)).toBe("Old records are gone, and no `prune` removed them.");
});

test.each([
  ["a change", set("pin", "$.offered[0].digest", "'0'", pinOf("read")), "definition of `read`"],
  ["a pin", "INSERT INTO rows SELECT kind, '0', '0', body FROM gone", "pin of `gone`"],
])("verify finds %s that was made up", async (_, sql, what) => {
  const { operator, site } = await history(false);
  openDatabase(site.state).exec(sql);
  expect(await faultsOf(operator)).toMatch(`No record gives the stored ${what}`);
});

test("pruning a prune's record after the clock was put back leaves no fault", async () => {
  const { operator, pass, now } = await history(false);
  const later = new Date(now().getTime() + 1);
  pass(-DAY);
  await operator.prune(later);
  for (let count = 0; count < 2; count++) {
    pass(MINUTE);
    expect(await operator.prune(now())).toBe(1);
    expect(await faultsOf(operator)).toBe("");
  }
});

test("records without the newer fields are no fault, and still vouch for pins", async () => {
  const { operator, site, gate } = await history(false);
  await gate.sight("post", [tool("list", 2), tool("list", 3), tool("list", 4)], true);
  const database = openDatabase(site.state);
  const heads = new Map();
  for (const { position, chain, body } of database.prepare("SELECT * FROM records").all()) {
    const { texts, complete, scopes, upstream, ...record } = JSON.parse(body);
    // The request was opened by this program, and rejected by an older one.
    const older = JSON.stringify({ ...record, until: record.kind === "reject" ? undefined : record.until });
    heads.set(chain, linkHash(heads.get(chain) ?? "", older));
    database.prepare("UPDATE records SET body = ?, hash = ? WHERE position = ?").run(older, heads.get(chain), position);
  }
  expect(await faultsOf(operator)).toBe("");
  database.exec(set("pin", "$.pinned.digest", "'0'", pinOf("send")));
  expect(await faultsOf(operator)).toBe("This record does not bear out the stored pin of `send`: it was edited.");
});

test("a request that outlasts the calendar is opened, listed and no fault", async () => {
  const { operator, send } = await createGate({ ...policyWith(), approvals: { wait: "0s", expires: "999999999d" } });
  expect(await send("send")).toBe("needs_human");
  expect(await operator.pending()).toMatchObject([{ expiresAt: "+275760-09-13T00:00:00.000Z" }]);
  expect(await faultsOf(operator)).toBe("");
});

test("nothing that a server lists or an operator does about it is a fault", async () => {
  const secret = (last) => `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR"}${last}`;
  const names = ["a", "a", "b", "__proto__", "", "\ud800", "\ud801", "n".repeat(2000), secret(1), secret(2)];
  const step = fc.tuple(
    fc.constantFrom(..."list list list list accept accept accept forget wait back prune".split(" ")),
    fc.nat(11),
    fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(11)), { maxLength: 12, size: "max" }),
  );
  const property = fc.asyncProperty(fc.array(step, { minLength: 40, maxLength: 60 }), async (steps) => {
    const { operator, join, pass, now } = await createGate(policyWith());
    const gates = [];
    for (const identity of "xy") gates.push((await join(identity, { upstream: { identity, named: true } })).gate);
    for (const [what, n, listed] of steps) {
      const pick = (items) => items[n % items.length];
      const [change, server] = [pick(await operator.pinChanges()), pick(await operator.pins())];
      const tools = listed.map(([name, version]) => tool(name, version || secret(3)));
      if (what === "list") await pick(gates).sight(n < 3 ? "other" : "post", tools, n % 3 > 0);
      if (what === "accept" && change) await operator.acceptPin({ ...change, server: change.id });
      if (what === "forget" && server)
        await operator.forgetPins(server.id, n < 4 ? undefined : pick(server.tools)?.tool);
      if (what === "wait") pass(pick([1, MINUTE, DAY]));
      if (what === "back") pass(-n * 20_000);
      if (what === "prune") await operator.prune(new Date(now().getTime() + 1 - (n % 3) * MINUTE));
      expect(await faultsOf(operator)).toBe("");
    }
  });
  await fc.assert(property, { seed: 12, numRuns: 8, endOnFailure: true });
});

test("verify gives way to other work while it goes through the rows of many runs", async () => {
  const { keeper } = await createGate(policyWith());
  await keeper.ledger.transact((tx, at) => {
    for (let count = 0; count < 200; count++) startRun(tx, { name: `run-${count}` }, { budgets: {} }, { at, by: "a" });
  });
  // Every step seems to take a millisecond, so the longest stay is counted and not timed.
  let [time, since, longest] = [0, 0, 0];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => time);
  const { get } = Image.prototype;
  const reads = vi.spyOn(Image.prototype, "get").mockImplementation(function (...key) {
    longest = Math.max(longest, ++time - since);
    return get.apply(this, key);
  });
  let turn = setImmediate(function note() {
    [since, turn] = [time, setImmediate(note)];
  });
  onTestFinished(() => [clearImmediate(turn), clock.mockRestore(), reads.mockRestore()]);
  expect(await verify(keeper.ledger)).toMatchObject({ ok: true, chains: 202 });
  expect(time).toBeGreaterThan(200);
  expect(longest).toBeLessThan(20);
});

test("nothing that the gate itself does is a fault", async () => {
  const step = fc.tuple(
    fc.constantFrom(..."pay pay pay burst ask ask answer answer wait back edit prune restart".split(" ")),
    fc.nat(11),
  );
  const property = fc.asyncProperty(fc.array(step, { minLength: 40, maxLength: 60 }), async (steps) => {
    const { operator, join, edit, pass, now, send } = await createGate(policyWith("minute"));
    const child = {
      ...policyWith("hour"),
      tools: { "*": "allow", pay: { action: "allow", spend: { job: "args.amount * 2.0", timed: 1 } } },
    };
    const senders = [send, (await join("child", { parent: "main", policy: child })).send, (await join("other")).send];
    for (const [what, n] of steps) {
      const [request] = await operator.pending();
      if (what === "pay") await senders[n % 3]("pay", { amount: n / 4 });
      if (what === "ask") await senders[n % 3]("send", { to: n % 2 });
      if (what === "burst")
        for (let count = 0; count < 25; count++) await send("pay", { amount: 1 }).then(() => pass(n * 99));
      if (what === "answer" && request) {
        await (n < 2
          ? operator.reject(request.id)
          : operator.approve(request.id, { duration: n < 4 ? MINUTE : undefined }));
        if (n % 3 === 0) await operator.revoke(request.id);
      }
      if (what === "wait") pass([1, MINUTE, HOUR, DAY][n % 4]);
      if (what === "back") pass(-n * 20_000);
      if (what === "edit") edit(policyWith(["minute", "hour", "day", "run"][n % 4]));
      if (what === "prune") await operator.prune(new Date(now().getTime() - n * MINUTE));
      if (what === "restart") {
        await operator.kill("other");
        await operator.restart("other");
        senders[2] = (await join("other")).send;
      }
      expect(await faultsOf(operator)).toBe("");
    }
  });
  await fc.assert(property, { seed: 11, numRuns: 12, endOnFailure: true });
});
