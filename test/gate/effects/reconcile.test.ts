import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson } from "../../../src/base/json/parse.ts";
import { pairUp } from "../../../src/gate/effects/pairing.ts";
import { reconcile } from "../../../src/gate/effects/reconcile.ts";
import { createGate, DAY, HOUR } from "../../support/gate.ts";
import { createSidecar } from "../../support/sidecar.ts";
import { jsonLines } from "../../support/site.ts";

async function scene() {
  const pay = { action: "allow", roles: { card: "secret" } };
  const world = await createGate({ tools: { pay, refund: "allow", look: "allow" } });
  async function admit(args, outcome = "ok", tool = "pay") {
    const admission = await world.gate.admit({ tool, args });
    if (outcome !== "none") world.gate.report(admission, outcome);
    await world.keeper.outcomes.flush();
  }
  const compare = (effects, matching) => reconcile(world.operator, effects, matching);
  /** Each finding as its kind, its effect's row and its admission's number. */
  const found = async (...given) =>
    (await compare(...given)).findings.map(({ kind, effect, admission }) =>
      [kind, effect && `row ${effect.row}`, admission && `#${admission.seq}`].filter(Boolean).join(" "),
    );
  return { ...world, admit, compare, found };
}

describe("by key", () => {
  const BY_KEY = { key: "id=reference", amount: "amount" };

  test("every way of disagreeing is named, gravest first", async () => {
    const { admit, compare, found } = await scene();
    const outcomes = ["ok", "ok", "ok", "ok", "error", "error", "lost", "lost", "not_sent"];
    for (const [index, outcome] of outcomes.entries()) await admit({ id: `k${index}`, amount: 10 }, outcome);
    const effects = ["k0", "k1", "k1", "k2", "k4", "k6", "k8", "K0"].map((reference) => ({
      reference,
      amount: reference === "k2" ? "100.00" : "10.00",
    }));
    expect(await found(effects, BY_KEY)).toEqual([
      "unadmitted row 7",
      "unadmitted row 8",
      "duplicate row 3 #4",
      "different row 4 #6",
      "despite_error row 5 #10",
      "no_effect #8",
      "no_effect #16",
      "confirmed row 6 #14",
      "failed #12",
    ]);
    const result = await compare(effects, BY_KEY);
    expect(result).toMatchObject({ ok: false, effects: 8, admissions: 8, matched: 4, tools: ["pay"] });
    expect(result.findings[3]).toMatchObject({
      message: "This effect has an admission's key, and differs in `amount`.",
      effect: { values: { reference: "k2", amount: "100.00" } },
      admission: { values: { id: "k2", amount: "10" } },
    });
  });

  test("a retry under one key needs one effect, and may not have two", async () => {
    const { admit, compare, found } = await scene();
    for (const outcome of ["error", "lost", "ok"]) await admit({ id: "a", amount: 5 }, outcome);
    const effect = { reference: "a", amount: 5 };
    expect(await compare([effect], BY_KEY)).toMatchObject({ ok: true, retries: 2, matched: 1, findings: [] });
    expect(await found([effect, effect], BY_KEY)).toEqual(["duplicate row 2 #6"]);
  });

  test("amounts and ids are exact, however long", async () => {
    const { admit, found } = await scene();
    await admit(parseJson('{"id":12345678901234567891,"amount":90071992547409931}'));
    const by = { ...BY_KEY, scale: -100 };
    const effect = { reference: "12345678901234567891", amount: "-£900,719,925,474,099.31" };
    expect(await found([effect], by)).toEqual([]);
    expect(await found([{ ...effect, amount: "-900719925474099.32" }], by)).toEqual(["different row 1 #2"]);
    expect(await found([{ ...effect, reference: "12345678901234567890" }], by)).toEqual([
      "unadmitted row 1",
      "no_effect #2",
    ]);
  });
});

describe("by values", () => {
  test("like calls are counted one to one, and the effect goes to the one that succeeded", async () => {
    const { admit, found } = await scene();
    for (const outcome of ["error", "ok", "ok"]) await admit({ payee: { name: "Zoë  Ltd" }, amount: 12.5 }, outcome);
    const by = { match: ["args.payee.name=To.Name", "amount"] };
    const effects = (count) => Array(count).fill({ to: { name: " ZOE\u0308 LTD" }, Amount: "12,50" });
    expect(await found(effects(1), by)).toEqual(["no_effect #6", "failed #2"]);
    expect(await found(effects(2), by)).toEqual(["failed #2"]);
    expect(await found(effects(4), by)).toEqual(["duplicate row 4 #6", "despite_error row 1 #2"]);
  });

  test("an effect must follow its admission within the window", async () => {
    const { admit, found, now, pass } = await scene();
    await admit({ amount: 1 });
    const effectIn = (time) => [{ amount: 1, at: new Date(now().getTime() + time).toISOString() }];
    const by = { amount: "amount", time: "at", within: HOUR };
    for (const time of [-60_000, HOUR - 1000]) expect(await found(effectIn(time), by)).toEqual([]);
    for (const time of [-HOUR, HOUR + 1000]) {
      expect(await found(effectIn(time), by)).toEqual(["unadmitted row 1", "no_effect #2"]);
    }
    expect(await found([{ amount: 1, at: now().toISOString().slice(0, 10) }], by)).toEqual([]);
    pass(60_000);
    expect([await found(effectIn(0), { ...by, since: now() }), await found([], { ...by, since: now() })]).toEqual([
      [],
      [],
    ]);
    pass(DAY);
    expect(await found(effectIn(0), { ...by, since: now() })).toEqual(["unadmitted row 1"]);
  });

  test("pairing is as large as any, and favours the surer admissions", () => {
    const times = fc.array(fc.nat(12), { maxLength: 6 }).map((list) => list.sort((a, b) => a - b));
    const fits = (admission, effect) => effect.at >= admission.at - 1 && effect.at <= admission.at + 3;
    const most = ([first, ...rest], effects) =>
      first === undefined
        ? 0
        : Math.max(
            most(rest, effects),
            ...effects
              .filter((effect) => fits(first, effect))
              .map(
                (one) =>
                  1 +
                  most(
                    rest,
                    effects.filter((other) => other !== one),
                  ),
              ),
          );
    const property = fc.property(times, times, fc.array(fc.nat(2), { minLength: 6 }), (sent, seen, ranks) => {
      const admissions = sent.map((at, index) => ({ at, rank: ranks[index] }));
      const effects = seen.map((at) => ({ at }));
      const pairs = [...pairUp(admissions, effects, { before: 1, after: 3 })];
      expect(pairs.every(([admission, effect]) => fits(admission, effect))).toBe(true);
      expect(new Set(pairs.map(([, effect]) => effect)).size).toBe(pairs.length);
      for (const limit of [0, 1, 2]) {
        const within = ({ rank }) => rank <= limit;
        expect(pairs.filter(([admission]) => within(admission)).length).toBe(most(admissions.filter(within), effects));
      }
    });
    fc.assert(property, { seed: 7, numRuns: 1000 });
  });
});

test("masked and cut values are never taken to match, and a long text is compared by its digest", async () => {
  const { admit, compare, found } = await scene();
  const memo = "word ".repeat(400);
  await admit({ memo, card: "4242 4242", amount: 1 });
  expect(await found([{ memo }])).toEqual([]);
  expect(await found([{ memo: `${memo}!` }])).toEqual(["unadmitted row 1", "no_effect #2"]);
  const { ok, findings } = await compare([{ card: "**** 4242" }]);
  expect([ok, ...findings.map(({ message }) => message)]).toEqual([
    false,
    "No admission accounts for this effect. The file seems to have masked or shortened `card`.",
    "This admission cannot be compared: `card` was masked in the record.",
  ]);
  await admit({ bulk: Array(9000).fill("x"), payee: { a: 1, iban: "GB1" } }, "ok", "refund");
  await admit({ payee: { iban: "GB2" } }, "ok", "refund");
  expect(await found([{ iban: "GB2" }], { match: ["payee.iban=iban"] })).toEqual(["uncomparable #4"]);
});

test("a call of another tool accounts for nothing, and slips are named", async () => {
  const { admit, compare, found } = await scene();
  await admit({ id: "a", amount: 1 });
  await admit({ id: "b" }, "ok", "look");
  const effects = [{ id: "b", amount: 1 }];
  expect(await found(effects)).toEqual(["unadmitted row 1", "no_effect #2"]);
  await admit({ id: "b", amount: 1 }, "ok", "refund");
  for (const [matching, message] of [
    [{}, "could be of `pay`, `refund`. Say which with --tool"],
    [{ tool: "pay", amount: "amuont=amount" }, "No admission has the argument `amuont`. Did you mean `amount`?"],
    [{ tool: "pay", key: "id=ref" }, "The file has no column `ref`. Choose from `id`, `amount`."],
    [{ tool: "pay", amount: "amount", scale: 3 }, "power of ten"],
    [{ tool: "pay", within: 1 }, "--within needs --time"],
    [{ tool: "pay", where: ["id"] }, "COLUMN=VALUE"],
  ]) {
    await expect(compare(effects, matching)).rejects.toThrow(message);
  }
  await expect(compare([{ other: 1 }], { tool: "pay" })).rejects.toThrow("No column has the name of an argument");
  expect(await compare(effects, { tool: "typo" })).toMatchObject({ ok: false, counts: { unadmitted: 1 } });
});

test("more effects than fit in a page or a result are all counted and streamed", async () => {
  const { admit, operator } = await scene();
  await admit({ id: "k5000" });
  const effects = Array.from({ length: 12_000 }, (_, n) => ({ id: `k${n}` }));
  const rows = [];
  const result = await reconcile(operator, effects, { key: "id" }, async (page) => {
    rows.push(...page.map(({ effect }) => effect.row));
  });
  expect(rows).toEqual(effects.map((_, n) => n + 1).filter((row) => row !== 5001));
  expect(result).toMatchObject({ matched: 1, counts: { unadmitted: 11_999 }, findings: { length: 1000 } });
});

test("the command exits with 0, 1 or 2, and prints no secret from the file", async () => {
  const { admit, site } = await scene();
  await admit({ idempotencyKey: "a", amount: 1200 });
  const token = `ghp_${"aB3dE6gH9".repeat(4)}`;
  const header = "Idempotency Key;Amount;Status\r\na;12,00;paid\r\nb;9,00;declined\r\n";
  const run = (text, ...flags) => {
    writeFileSync(join(site.workspace, "bank.csv"), text);
    return site.run(["reconcile", "bank.csv", "--scale", "100", "--where", "status!=Declined", ...flags]);
  };
  expect((await run(header, "--where", "status=paid", "--where", "status=sent")).code).toBe(0);
  expect(await run(header)).toMatchObject({
    code: 0,
    stdout:
      "Compared calls of pay by idempotencyKey (key), amount (amount).\n" +
      "Reconciled: 1 effect (1 more left out) and 1 admission; 1 matched.\n",
  });
  const { code, stdout } = await run(`${header}${token};1,00;paid\r\n`, "--json");
  expect([code, stdout.includes(token)]).toEqual([1, false]);
  expect(jsonLines(stdout)).toMatchObject([
    { kind: "unadmitted", effect: { line: 4 } },
    { kind: "summary", ok: false },
  ]);
  expect(await run(`${header}c;1.234;paid`)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/line 4, `1.234` under `amount` can be read in two ways. Give --decimal/),
  });
});

test("the commands work through a sidecar", async () => {
  const { site, agent, url, operatorFile } = await createSidecar({ tools: { pay: "allow" } });
  await agent.admit("pay", { amount: 5 });
  const env = {
    ...site.env,
    GATELATCH_HOME: join(site.root, "none"),
    GATELATCH_URL: url,
    GATELATCH_TOKEN_FILE: operatorFile,
  };
  const run = async (args, input) => jsonLines((await site.run([...args, "--json"], { env, input })).stdout);
  expect(await run(["outcomes"])).toMatchObject([{ run: "agent", args: { amount: 5 } }]);
  expect(await run(["reconcile", "-"], "amount\n5.00\n")).toMatchObject([{ kind: "confirmed" }, { ok: true }]);
});
