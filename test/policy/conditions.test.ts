import { evaluate } from "@marcbachmann/cel-js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/base/json/parse.ts";
import { compileWhen } from "../../src/policy/cel/expression.ts";
import { expressionProblem } from "../../src/policy/conditions.ts";

async function outcome(when, args) {
  const test = await compileWhen(when, undefined);
  return test.evaluate({ tool: "t", args: typeof args === "string" ? parseJson(args) : args });
}

const ARGS = `{
  "n": 5, "half": 0.5, "tenth": 0.1, "cents": 5050, "list": [3, 1, 2], "s": "Héllo 🙂", "yes": true, "none": null,
  "id": 1234567890123456789, "over": 5000.0000000000000001, "huge": 1e400, "vast": 1e999999999, "tiny": 1e-999999999,
  "map": { "constructor": 1, "__proto__": 2, "a b": 3 }, "digits": "5", "word": "true", "names": ["main"],
  "at": "2030-01-31T09:00:00.000000001+01:00"
}`;

test.each([
  "args.n + 1 == 6 && args.n * 2 > 9 && args.n - 0.5 == 4.5 && -args.n < 0",
  "args.n % 2 == 1 && -args.n % 2 == -1 && 5.5 % 2 == 1.5",
  "args.cents / 100 > 50 && 1 / 3 * 3 == 1 && 1 / -2 == -0.5",
  "args.n == 5 && args.n == 5.0 && args.n == 5u && args.n == 0x5 && args.n != 6",
  "args.n in [1, 5] && !(args.n in [1, 2]) && args.n in ['5', 5]",
  "args.list[0] == 3 && args.list[args.n - 4] == 1 && args.list[4 / 2] == 2 && size(args.list) < args.n",
  "args.tenth * 3 == 0.3 && args.tenth + 0.2 == 0.3 && int(-2.7) == -2 && double('1.50') == 1.5",
  "9007199254740991 + 2 == 9007199254740993 && 9007199254740991 * 3 % 10 == 3",
  "args.id == 1234567890123456789 && args.id != 1234567890123456788 && args.id != 1234567890123456800",
  "args.id % 10 == 9 && string(args.id) == '1234567890123456789' && !(args.id in [1234567890123456768])",
  "args.over > 5000 && args.over != 5000 && args.over == 5000.0000000000000001 && args.over - 5000 == 1e-16",
  "args.huge > 1e308 && args.huge - 1 < args.huge && args.vast > 5000",
  "args.map.constructor == 1 && args.map.__proto__ == 2 && args.map['a b'] == 3 && size(args.map) == 3",
  "!has(args.constructor) && !has(args.__proto__) && !('toString' in args) && has(args.none)",
  "size(args.s) == 7 && args.s.substring(6) == '🙂' && args.s.indexOf('l') == 2 && args.s.lastIndexOf('l') == 3",
  "args.s.startsWith('H') && args.s.endsWith('🙂') && args.s.contains('ll') && args.s.upperAscii() == 'HéLLO 🙂'",
  "args.s.matches('(?i)^h.llo') && !matches(args.s, r'^\\d') && ' a '.trim() + 'b' == 'ab' && 'a' < 'b'",
  "'a,b'.split(',') == ['a', 'b'] && ['a', 'b'].join('-') == 'a-b' && [1] + [2] == [1, 2]",
  "args.list.all(x, x > 0) && args.list.exists(x, x == 2) && args.list.exists_one(x, x > 2)",
  "args.list.filter(x, x > 1) == [3, 2] && args.list.map(x, x > 1, x * 2) == [6, 4] && args.list.sum() == 6",
  "args.list.all(x, args.list.exists(x, x == 1) && x > 0) && args.map.exists(k, args.map[k] == 3)",
  "{'GBP': 5}['GBP'] == args.n && {'a': [1]} == {'a': [1.0]} && (args.yes ? 1 : args.gone) == 1",
  "(args.gone > 1 || true) && !(args.gone > 1 && false) && ['a', 1].exists(x, x > 0)",
  "args.none == null && args.n != null && args.n != 'all' && args.s != 5 && args.yes != 'auto' && args.list != 'all'",
  "type(args.n) == double && type(args.id) == double && type(args.s) == string && type(args.list) != map",
  "timestamp(args.at) > timestamp('2030-01-31T08:00:00Z') && timestamp(args.at) - timestamp(0) > duration('24h')",
  "server == null && cwd == null && !has(context.user) // a comment",
])("%s", async (when) => {
  expect(await outcome(when, ARGS)).toBe(true);
});

test.each([
  ["args.gone > 1", "args.gone", "`has(args.gone)`"],
  ["args['a b'] > 1", 'args["a b"]', '`"a b" in args`'],
  ["args.list[3] > 1", "args.list[3]", "`size()`"],
  ["args.list[args.half] > 1", "args.list", "is missing"],
  ["args.list.length > 1", "args.list", "is a list, where an object is needed"],
  ["args.digits > 1", "args.digits", "`args.digits` is a string, where a number is needed"],
  ["1 < args.none", "args.none", "is null"],
  ["args.n / (args.n - 5) > 1", "args.n", "in `args.n / (args.n - 5)`, it divides by zero"],
  ["args.n % 0 == 1", "args.n", "divides by zero"],
  ["args.tiny > 0", "args.tiny", "too many digits"],
  ["args.vast + 1 > 0", "args.vast", "too many digits"],
  ["args.tiny == 0", "args.tiny", "too many digits"],
  ["args.digits == 5", "args.digits", "a string with a number"],
  ["args.n in ['5']", "args.n", "a number with a string"],
  ["args.word == true", "args.word", "a string with true or false"],
  ["args.list[1] == true", "args.list[1]", "a number with true or false"],
  ["args.names == 'main'", "args.names", "a list with a string"],
  ["args.names.matches('x')", "args.names", "where a string is needed"],
  ["args.list.all(x, x.n > 0)", "args.list", "where an object is needed"],
  ["timestamp(args.s) > timestamp(0)", "args.s", "not a time"],
])("%s fails closed", async (when, field, reason) => {
  expect(await outcome(when, ARGS)).toEqual({ field, reason: expect.stringContaining(reason) });
});

test("work is bounded, and linear work on a large call is not refused", async () => {
  const list = Array.from({ length: 200_000 }, (_, index) => index);
  const args = { list, s: `${"a".repeat(100_000)}!` };
  expect(await outcome("args.list.all(x, x >= 0 && x % 1 == 0)", args)).toBe(true);
  expect(await outcome("args.s.matches('^(a+)+$')", args)).toBe(false);
  for (const when of [
    "args.list.exists(x, args.list.exists(y, x + y < 0)) || true",
    "args.list.all(x, x in args.list)",
    "args.list.exists(x, args.s.contains('b'))",
    "args.list.exists(x, x.gone)",
  ]) {
    expect((await outcome(when, args)).reason).toContain("too large to check");
  }
});

test("whole-number expressions agree with another CEL evaluator", async () => {
  const { test } = fc.letrec((tie) => ({
    number: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("args.a", "args.b", "2", "7", "size(args.list)", "args.list[0]"),
      fc
        .tuple(tie("number"), fc.constantFrom("+", "-", "*", "%"), tie("number"))
        .map((parts) => `(${parts.join(" ")})`),
    ),
    test: fc.oneof(
      { maxDepth: 3 },
      fc
        .tuple(tie("number"), fc.constantFrom("<", "<=", "==", "!=", ">"), tie("number"))
        .map((parts) => parts.join(" ")),
      tie("number").map((number) => `${number} in args.list`),
      tie("number").map((number) => `args.list.exists(x, x > ${number})`),
      fc.tuple(tie("test"), fc.constantFrom("&&", "||"), tie("test")).map((parts) => `!(${parts.join(" ")})`),
    ),
  }));
  const small = fc.integer({ min: -9, max: 9 });
  const holds = fc.asyncProperty(test, small, small, fc.array(small, { maxLength: 3 }), async (when, a, b, list) => {
    let expected = "fails";
    try {
      expected = evaluate(when, { args: { a: BigInt(a), b: BigInt(b), list: list.map(BigInt) } });
    } catch {}
    const found = await outcome(when, { a, b, list });
    expect(typeof found === "boolean" ? found : "fails").toBe(expected);
  });
  await fc.assert(holds, { seed: 3, numRuns: 500 });
});

const DECLARED = [
  { name: "amount", schema: { type: "integer" } },
  { name: "memo", role: "text" },
  { name: "lines", schema: { type: "array", items: { type: "object", properties: { price: { type: "number" } } } } },
  { name: "extra", schema: { type: "object", properties: {}, additionalProperties: true } },
];

test.each([
  ["when", "args.amount >", "not valid CEL at character 14"],
  ["when", "args.amount = 5", "Write `==`"],
  ["when", "args.amount > 1 and true", "Write `==`, `&&`"],
  ["when", "", "not valid CEL"],
  ["when", "args.amuont > 5", "names no `amuont`. Did you mean `amount`?"],
  ["when", "has(args.mem)", "Did you mean `memo`?"],
  ["when", "'amont' in args", "Did you mean `amount`?"],
  ["when", "args['amont'] > 1", "Did you mean `amount`?"],
  ["when", "args.lines.exists(l, l.prise > 1)", "Did you mean `price`?"],
  ["when", "args.lines[0].prise > 1", "Did you mean `price`?"],
  ["when", "amount > 5", "Did you mean `args.amount`"],
  ["when", "arg.amount > 5", "Did you mean `args`"],
  ["when", "args.memo.startswith('a')", "Did you mean `startsWith`?"],
  ["when", "len(args.memo) > 1", "Did you mean `size`?"],
  ["when", "args.memo.constructor()", "no function `constructor`"],
  ["when", "contains(args.memo, 'a')", "goes after a value"],
  ["when", "args.memo.contains()", "wrong number of arguments"],
  ["when", "args.amount", "is a number, where true or false is needed"],
  ["when", "args.amount + 1", "where true or false is needed"],
  ["when", "args.amount > '5'", "`args.amount` is a number, where a string is needed"],
  ["when", "args.amount == '5'", "never equal"],
  ["when", "args.amount in ['5']", "never equal"],
  ["when", "args.memo.matches('(')", "missing closing )"],
  ["when", "args.memo.matches('a(?=b)')", "look-arounds"],
  ["when", "tool.matches(args.memo)", "written out in quotes"],
  ["when", "type(args.amount) == int", "x % 1 == 0"],
  ["amount", "args.amount > 1", "where a number is needed"],
  ["amount", "args.memo", "where a number is needed"],
  ["amount", "-1", "cannot be negative"],
])("%s: %s is refused at load", async (kind, text, problem) => {
  expect(await expressionProblem(kind, text, DECLARED)).toContain(problem);
});

test.each([
  ["when", "args.amount != null && args.memo == 'a' && 'a' in args.memo && args.extra.anything > 1"],
  ["when", "args.lines.exists(l, l.price * 2 > args.amount)"],
  ["amount", "has(args.amount) ? args.amount : 0"],
  ["amount", "0.5"],
])("%s: %s loads", async (kind, text) => {
  expect(await expressionProblem(kind, text, DECLARED)).toBeUndefined();
  expect(await expressionProblem(kind, text, undefined)).toBeUndefined();
});
