import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/base/json/parse.ts";
import { schemaProblem } from "../../src/policy/arguments.ts";
import { compileSchema } from "../../src/policy/json-schema/schema.ts";

async function messages(schema, value) {
  return (await compileSchema(schema)).validate(value, "v").map(({ message }) => message);
}

test.each([
  ['{"maximum":5000}', "5000", "5000.0000000000000001"],
  ['{"maximum":5000}', "-1e400", "1e400"],
  ['{"minimum":0}', "1e-400", "-1e-400"],
  ['{"minimum":0}', "1e999999999", "-1e-999999999"],
  ['{"exclusiveMaximum":1}', "0.99999999999999999999", "1"],
  ['{"type":"integer"}', "1234567890123456789", "1.0000000000000000001"],
  ['{"const":1234567890123456789}', "1234567890123456789.0", "1234567890123456788"],
  ['{"enum":[[9007199254740993]]}', "[9007199254740993]", "[9007199254740992]"],
  ['{"multipleOf":0.01}', "19.99", "19.991"],
  ['{"not":{"maximum":0}}', "1", "1e-999999999"],
  ['{"type":"object"}', '{"constructor":1}', "1e400"],
  ['{"uniqueItems":true}', '[9007199254740993,9007199254740992,"1",1]', '[{"a":1,"b":2},{"b":2,"a":1.0}]'],
  ['{"required":["constructor"]}', '{"constructor":1}', "{}"],
  ['{"properties":{"__proto__":{"type":"string"}}}', '{"toString":1}', '{"__proto__":1}'],
  ['{"maxLength":1}', '"🙂"', '"ab"'],
  ['{"pattern":"^\\\\p{Lu}.$"}', '"É🙂"', '"É\\r"'],
  ['{"pattern":"(?i)^a$"}', '"A"', '"a\\n"'],
  ['{"pattern":"^[a-z]{1,1000}(-\\\\d{2}){0,400}$"}', '"a-12"', '"a-1"'],
  ['{"format":"date"}', '"2028-02-29"', '"2027-02-29"'],
  ['{"format":"url"}', '"https://example.com/a"', '"https://"'],
  ['{"items":[{"type":"string"}],"additionalItems":false}', '["a"]', '["a",1]'],
  ['{"$ref":"#n","$defs":{"a":{"$anchor":"n","type":"null"}}}', "null", "1"],
  ['{"type":"array","items":{"$ref":"#"}}', "[[],[[]]]", "[[1]]"],
])("%s takes %s and not %s", async (text, good, bad) => {
  const schema = parseJson(text);
  expect(await schemaProblem(schema)).toBeUndefined();
  expect(await messages(schema, parseJson(good))).toEqual([]);
  expect(await messages(schema, parseJson(bad))).toHaveLength(1);
});

test.each([
  [{ maximun: 5 }, "`maximun` cannot be used: there is no such keyword. Did you mean `maximum`?"],
  [{ properties: { a: { items: { min_length: 1 } } } }, "`properties.a.items.min_length`"],
  [{ $defs: { unused: { tpye: "string" } } }, "Did you mean `type`?"],
  [{ constructor: 1 }, "no such keyword"],
  [{ maximum: "5" }, "must be a number"],
  [{ exclusiveMinimum: true }, "must be a number"],
  [{ maxLength: -1 }, "0 or more"],
  [{ multipleOf: 0 }, "more than 0"],
  [{ type: "int" }, "Did you mean `integer`?"],
  [{ type: ["string", null] }, "in quotes"],
  [{ enum: [] }, "not empty"],
  [{ required: true }, "`optional: true`"],
  [{ properties: { a: "text" } }, "`properties.a` must be a schema"],
  [{ properties: { a: { optional: true } } }, "unless `required` lists it"],
  [{ type: "string", maximum: 5 }, "applies only to a number"],
  [{ minimum: 2, maximum: 1 }, "nothing can pass"],
  [{ else: {} }, "without `if`"],
  [{ $ref: "https://example.com/schema" }, "nothing is fetched"],
  [{ $ref: "#/$defs/gone" }, "points at nothing"],
  [{ $ref: "#/constructor" }, "points at nothing"],
  [{ anyOf: [{ $ref: "#" }] }, "leads back to itself"],
  [{ pattern: "(" }, "Unterminated group"],
  [{ pattern: "^(?!a)" }, "look-arounds"],
  [{ patternProperties: { "(a)\\1": {} } }, "back-references"],
  [{ pattern: "a{1000}".repeat(30) }, "repeats too much"],
  [{ pattern: `(${"a".repeat(500)}[)]){1000}` }, "repeats too much"],
  [{ pattern: `(?i)${"[B-\u{1e900}]".repeat(20)}` }, "wide ranges"],
  [{ format: "emial" }, "Did you mean `email`?"],
])("%j is refused at load", async (schema, problem) => {
  expect(await schemaProblem(schema)).toContain(problem);
});

test("a keyword that cannot be enforced is listed, and the rest still hold", async () => {
  const schema = await compileSchema({ type: "string", pattern: "(?=a)", maxLength: 1, "x-note": 1 });
  expect(schema.problems).toHaveLength(1);
  expect(schema.validate("ab", "args.s")).toEqual([
    { code: "argument_invalid", field: "args.s", message: "`args.s` must have at most 1 character." },
  ]);
});

test("no schema or value stalls the check", async () => {
  const run = `${"a".repeat(50_000)}!`;
  expect(await messages({ pattern: "^(a+)+$" }, run)).toHaveLength(1);
  expect(await messages({ patternProperties: { "^(a|aa)+$": false } }, { [run]: 1 })).toEqual([]);
  expect(await messages({ format: "url" }, `http://${"a".repeat(60)} `)).toHaveLength(1);
  const distinct = Array.from({ length: 100_000 }, (_, n) => ({ n }));
  expect(await messages({ uniqueItems: true }, distinct)).toEqual([]);
  const doubling = { items: { allOf: [{ $ref: "#" }, { $ref: "#" }] } };
  expect(await messages(doubling, parseJson("[".repeat(60) + "]".repeat(60)))).toEqual([
    "`v` could not be checked: the input is too large to check. Send less in one call.",
  ]);
});

test("verdicts agree with another validator", async () => {
  const key = fc.constantFrom("a", "b", "ab");
  const small = fc.nat(3);
  const scalar = fc.oneof(small, fc.constantFrom(0.5, "", "a", "ab", true, null));
  const { value, schema } = fc.letrec((tie) => {
    const [value, schema] = [tie("value"), tie("schema")];
    const schemas = fc.array(schema, { minLength: 1, maxLength: 2 });
    const byKey = (each) => fc.dictionary(key, each, { maxKeys: 2, noNullPrototype: true });
    const some = (keywords) =>
      fc
        .array(fc.oneof(...Object.entries(keywords).map(([name, each]) => fc.tuple(fc.constant(name), each))), {
          maxLength: 4,
        })
        .map(Object.fromEntries);
    const plain = {
      type: fc.constantFrom("integer", "number", "string", "array", "object", "null", "boolean"),
      enum: fc.array(scalar, { minLength: 1 }),
      ...Object.fromEntries(
        ["minimum", "exclusiveMaximum", "maxLength", "minItems", "maxProperties"].map((name) => [name, small]),
      ),
      pattern: fc.constantFrom("^a", "b$"),
      required: fc.uniqueArray(key, { maxLength: 2 }),
      dependentRequired: byKey(fc.uniqueArray(key, { maxLength: 1 })),
      uniqueItems: fc.boolean(),
    };
    const single =
      "items contains not if then else additionalProperties unevaluatedProperties unevaluatedItems propertyNames";
    const nested = {
      ...Object.fromEntries(single.split(" ").map((name) => [name, schema])),
      ...Object.fromEntries(["allOf", "anyOf", "oneOf", "prefixItems"].map((name) => [name, schemas])),
      ...Object.fromEntries(
        ["properties", "patternProperties", "dependentSchemas"].map((name) => [name, byKey(schema)]),
      ),
    };
    return {
      value: fc.oneof({ maxDepth: 2 }, scalar, fc.array(value, { maxLength: 3 }), byKey(value)),
      schema: fc.oneof({ maxDepth: 3 }, some(plain), fc.boolean(), some(nested), some({ ...plain, ...nested })),
    };
  });
  const holds = fc.asyncProperty(schema, fc.array(value, { minLength: 10 }), async (schema, values) => {
    const { validate } = await compileSchema(schema);
    const oracle = new Validator(structuredClone(schema), "2020-12", false);
    for (const value of values)
      expect([value, validate(value, "v").length === 0]).toEqual([value, oracle.validate(value).valid]);
  });
  await fc.assert(holds, { seed: 3, numRuns: Number(process.env.RUNS ?? 500) });
});
