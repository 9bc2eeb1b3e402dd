import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { verify } from "../../src/ledger/audit.ts";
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

async function history(pruned) {
  const world = await createGate(policyWith());
  const { decide, send, operator, pass, gate } = world;
  const ask = async (to, tool = "send") => (await decide(tool, { to })).request;
  await send("pay", { amount: 1 });
  await operator.approve(await ask("old"));
  await operator.issueCredential({ role: "operator", label: "old" });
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
  pass(HOUR);
  await send("pay", { amount: 300 });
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
