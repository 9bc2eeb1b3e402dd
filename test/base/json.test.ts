import canonicalize from "canonicalize";
import fc from "fast-check";
import { getNodeValue, parseTree } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { MAX_DEPTH, MAX_NUMBER_LENGTH, parseJson, parseWrittenJson } from "../../src/base/json/parse.ts";
import { childSpans } from "../../src/base/json/scan.ts";
import { ExactNumber, fieldPath } from "../../src/base/json/value.ts";
import { canonicalJson, writeJson } from "../../src/base/json/write.ts";

const check = (property) => fc.assert(property, { seed: 7, numRuns: 2000 });

const space = fc.constantFrom("", "", " ", "\n", "\t\r");
const string = fc
  .array(fc.constantFrom("a", "\\u0061", "\\\\", '\\"', ":", ",", "{", "]", "1e999", "é", "😀", "__proto__"), {
    maxLength: 3,
  })
  .map((parts) => `"${parts.join("")}"`);
const number = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/);
const { text } = fc.letrec((tie) => ({
  text: fc
    .tuple(
      space,
      fc.oneof({ maxDepth: 4 }, string, number, fc.constantFrom("true", "false", "null"), tie("list"), tie("object")),
      space,
    )
    .map((parts) => parts.join("")),
  list: fc.array(tie("text"), { maxLength: 4 }).map((items) => `[${items}]`),
  object: fc
    .array(fc.tuple(string, tie("text")), { maxLength: 4 })
    .map((members) => `{${members.map((member) => member.join(":"))}}`),
}));

function kindOfFailure(json) {
  try {
    parseJson(json);
    return undefined;
  } catch (error) {
    return error.kind;
  }
}

function oracle(json) {
  const errors = [];
  const tree = parseTree(json, errors, { disallowComments: true });
  return errors.length === 0 ? tree : undefined;
}

function hasDuplicates({ type, children = [] }) {
  const keys = type === "object" ? children.map((member) => member.children[0].value) : [];
  return new Set(keys).size < keys.length || children.some(hasDuplicates);
}

/** One spelling for each decimal value, worked out another way than the reader does. */
function valueOfNumber(token) {
  const [mantissa, exponent = 0] = token.toLowerCase().split("e");
  let [units, power] = [BigInt(mantissa.replace(".", "")), Number(exponent) - (mantissa.split(".")[1]?.length ?? 0)];
  if (units === 0n) return "0";
  for (; units % 10n === 0n; units /= 10n) power++;
  return `${units}e${power}`;
}

function expectSame(value, node, json) {
  if (node.type === "number") {
    expect(valueOfNumber(String(value))).toBe(valueOfNumber(json.slice(node.offset, node.offset + node.length)));
  } else if (node.type === "array") {
    expect(value.length).toBe(node.children.length);
    for (const [index, child] of node.children.entries()) expectSame(value[index], child, json);
  } else if (node.type === "object") {
    expect(Object.keys(value).length).toBe(node.children.length);
    for (const { children } of node.children) expectSame(value[children[0].value], children[1], json);
  } else expect(value).toBe(getNodeValue(node));
}

describe("the reader", () => {
  test("never takes an escaped key for one that it has met before", () => {
    const earlier = JSON.parse('{"q":1,"\\\\u00":1}');
    const later = parseJson('{"q":"\\n","\\u0070ath" :{"\\t":12345678901234567890123}}');
    expect([Object.keys(earlier), Object.keys(later)]).toEqual([
      ["q", "\\u00"],
      ["q", "path"],
    ]);
    expect(String(later.path["\t"])).toBe("12345678901234567890123");
  });

  test("agrees with jsonc-parser on values, exact numbers and duplicate keys", () => {
    check(
      fc.property(text, (json) => {
        const tree = oracle(json);
        if (hasDuplicates(tree)) expect(kindOfFailure(json)).toBe("ambiguous");
        else expectSame(parseJson(json), tree, json);
      }),
    );
  });

  test("agrees with it on what is still JSON after one character is changed", () => {
    check(
      fc.property(
        text,
        fc.nat(),
        fc.constantFrom("", '"', "\\", ",", ":", "-", "e", "}", "[", "0"),
        (json, at, put) => {
          const broken = json.slice(0, at % json.length) + put + json.slice((at % json.length) + 1);
          expect(kindOfFailure(broken) === "syntax").toBe(oracle(broken) === undefined);
        },
      ),
    );
  });

  test("finds the same members and items as it does", () => {
    check(
      fc.property(text, (json) => {
        const { type, children = [] } = oracle(json);
        const expected = children.map((child) => {
          const { offset, length } = type === "object" ? child.children[1] : child;
          return [type === "object" ? child.children[0].value : undefined, json.slice(offset, offset + length)];
        });
        expect(childSpans(json).map(({ key, start, end }) => [key, json.slice(start, end).trim()])).toEqual(expected);
      }),
    );
  });

  test("has limits, and can still read back whatever it accepted", () => {
    const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
    expect([MAX_DEPTH, MAX_DEPTH + 1].map((depth) => kindOfFailure(nested(depth)))).toEqual([undefined, "limit"]);
    expect(kindOfFailure("7".repeat(MAX_NUMBER_LENGTH + 1))).toBe("limit");
    const longest = parseJson(`${"7".repeat(MAX_NUMBER_LENGTH - 3)}e20`);
    expect(parseWrittenJson(writeJson([longest]))).toEqual([longest]);
  });

  test("refuses a key with half a surrogate pair, and never quotes the text", () => {
    expect(kindOfFailure('{"\\ud800":1}')).toBe("ambiguous");
    expect(() => parseJson('{"password":hunter2}')).toThrow(/^not valid JSON( at character \d+)?$/);
  });

  test("keeps `__proto__` an ordinary key beside an exact number", () => {
    const value = parseJson('{"__proto__":12345678901234567890}');
    expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
    expect(writeJson(value)).toBe('{"__proto__":12345678901234567890}');
  });
});

describe("canonical JSON", () => {
  test("is RFC 8785 for every value that doubles can hold", () => {
    check(
      fc.property(fc.jsonValue({ stringUnit: "grapheme" }), (value) => {
        expect(canonicalJson(parseJson(JSON.stringify(value)))).toBe(canonicalize(value));
      }),
    );
  });

  test("gives every number one spelling, with its own value", () => {
    check(
      fc.property(number, (token) => {
        const canonical = canonicalJson(parseJson(token));
        expect(valueOfNumber(canonical)).toBe(valueOfNumber(token));
        expect(canonicalJson(parseJson(valueOfNumber(token)))).toBe(canonical);
      }),
    );
  });

  test.each([
    ["9007199254740992", "9007199254740993"],
    ["0.1", "0.10000000000000000001"],
    ["1e400", "2e400"],
    ["0", "1e-400"],
  ])("tells %s from %s", (a, b) => {
    expect(parseJson(b)).toBeInstanceOf(ExactNumber);
    expect(canonicalJson(parseJson(a))).not.toBe(canonicalJson(parseJson(b)));
  });
});

test("a field's path cannot pass for another", () => {
  expect([2, "path", "a.b", ""].map((key) => fieldPath("args", key))).toEqual([
    "args[2]",
    "args.path",
    'args["a.b"]',
    'args[""]',
  ]);
});
