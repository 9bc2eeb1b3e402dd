import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeJson } from "../../../src/base/json/write.ts";
import { snapshot } from "../../../src/doors/library/snapshot.ts";
import { codesOf } from "../../support/site.ts";
import { failureOf, openSite } from "./support.ts";

const echo = (args) => args;
const isDeepFrozen = (value) =>
  typeof value !== "object" || value === null || (Object.isFrozen(value) && Object.values(value).every(isDeepFrozen));

test("any JSON value is copied whole, and frozen", () => {
  const copies = fc.property(fc.json(), (text) => {
    const { value, json } = snapshot(JSON.parse(text), "args");
    expect([JSON.stringify(value), writeJson(json), isDeepFrozen(value)]).toEqual([text, text, true]);
  });
  fc.assert(copies, { seed: 4 });
});

test("the copy is taken before the call returns, and the original is left alone", async () => {
  const { gate } = await openSite();
  const args = { amount: 5, to: [{ name: "Ada" }] };
  const paying = gate.guard("pay", echo)(args);
  args.amount = 5000;
  args.to[0].name = "Eve";
  expect(await paying).toEqual({ amount: 5, to: [{ name: "Ada" }] });
  expect(isDeepFrozen(await paying)).toBe(true);
});

test("a getter or a proxy is read once, so the body sees what was judged", async () => {
  const { gate } = await openSite();
  const pay = gate.guard("pay", (args) => [args.amount, args.amount]);
  let reads = 0;
  const get = () => (reads++ === 0 ? 5 : 5000);
  expect(await pay(Object.defineProperty({}, "amount", { get, enumerable: true }))).toEqual([5, 5]);
  expect(reads).toBe(1);
  reads = 0;
  expect(await pay(new Proxy({ amount: 0 }, { get }))).toEqual([5, 5]);
  expect(reads).toBe(1);
});

test("what the judge cannot see, the body does not get", async () => {
  const { gate } = await openSite();
  const args = { gone: undefined, [Symbol("aside")]: 1, list: Object.assign([1], { extra: 2 }), zero: -0 };
  Object.defineProperties(args, { hidden: { value: 1 }, toJSON: { value: () => ({}) } });
  const seen = await gate.guard("note", echo)(args);
  expect(Reflect.ownKeys(seen)).toEqual(["list", "zero"]);
  expect(seen).toStrictEqual({ list: [1], zero: 0 });
});

test("`__proto__` is a member like any other, and other realms' objects pass", async () => {
  const site = await openSite();
  const note = site.gate.guard("note", echo);
  expect((await note(JSON.parse('{ "__proto__": { "admin": true } }'))).admin).toBeUndefined();
  expect(JSON.stringify((await site.records("decision"))[0].args)).toBe('{"__proto__":{"admin":true}}');
  expect(await note(runInNewContext("({ a: [{}], at: new Date(0) })"))).toEqual({ a: [{}], at: new Date(0) });
  expect(await note(Object.assign(Object.create(null), { a: 1 }))).toEqual({ a: 1 });
});

test("a 64-bit BigInt stays exact for the rule, the approval, the record and the body", async () => {
  const rules = [{ when: "args.id > 9223372036854775806", action: "deny" }];
  const site = await openSite({ tools: { close: { action: "ask", rules } }, approvals: { wait: "0s" } });
  const close = site.gate.guard("close", ({ id }) => id);
  const refusal = async (id) => (await failureOf(close({ id }))).decision;
  expect(codesOf(await refusal(9223372036854775807n))).toContain("rule_denied");
  await site.operator.approve((await refusal(9223372036854775806n)).request);
  expect((await refusal(9223372036854775805n)).verdict).toBe("ask");
  expect(await close({ id: 9223372036854775806n })).toBe(9223372036854775806n);
  expect(String((await site.records("decision")).at(-1).args.id)).toBe("9223372036854775806");
});

test("a Date is judged as its ISO text, and cannot be changed", async () => {
  const site = await openSite();
  const original = Object.assign(new Date("2030-01-02T03:04:05Z"), { toJSON: () => "1999", getTime: () => 0 });
  const { at } = await site.gate.guard("note", echo)({ at: original });
  expect(() => at.setFullYear(1999)).toThrow(TypeError);
  expect(JSON.stringify(at)).toBe('"2030-01-02T03:04:05.000Z"');
  expect((await site.records("decision"))[0].args).toEqual({ at: "2030-01-02T03:04:05.000Z" });
});

const circle = { name: "circle" };
circle.self = circle;
const doubling = Array.from({ length: 60 }).reduce((inner) => [inner, inner], "leaf");
const revoked = Proxy.revocable({}, {});
revoked.revoke();
const throwing = () => {
  throw new Error("private detail");
};

test.each([
  ["`args.a[0]` is NaN", { a: [Number.NaN] }],
  ["`args.a` is -Infinity", { a: Number.NEGATIVE_INFINITY }],
  ["`args.a[0]` is undefined", { a: new Array(2 ** 30) }],
  ["`args.a` is a symbol", { a: Symbol("private detail") }],
  ["`args.toJSON` is a function", { toJSON: () => ({}) }],
  ["`args.a` is an instance of `Map`", { a: new Map() }],
  ["`args.a` is an instance of `Buffer`", { a: Buffer.from("/etc") }],
  ["`args.a` is an instance of `URL`", { a: new URL("https://example.com") }],
  ["`args.a` is an instance of `String`", { a: Object("text") }],
  ["`args` is an instance of `Payment`", new (class Payment {})()],
  ["`args.a` is an invalid Date", { a: new Date(Number.NaN) }],
  ["`args.a` is a BigInt of 1000 digits", { a: 1n << 1_000_000n }],
  ["`args` holds itself", circle],
  ["`args` is larger than 64 MiB", { doubling }],
  ["`args.a` threw an error", { a: revoked.proxy }],
  ["`args.b` threw an error", Object.defineProperty({}, "b", { get: throwing, enumerable: true })],
  ["not one object", [1]],
  ["not one object", null],
])("is refused, and recorded, when %s", async (message, args) => {
  const site = await openSite();
  const error = await failureOf(site.gate.guard("note", () => site.mark("ran"))(args));
  expect(codesOf(error.decision)).toEqual(["bad_request"]);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("private detail");
  expect(await site.records("decision")).toMatchObject([{ tool: "note", verdict: "deny" }]);
  expect(site.marks()).toEqual([]);
});
