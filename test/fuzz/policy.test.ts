import { readFileSync } from "node:fs";
import { evaluate } from "@marcbachmann/cel-js";
import fc from "fast-check";
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { parseJson } from "../../src/base/json/parse.ts";
import { judge, loadPolicy, memoryDisk, PolicyError } from "../../src/engine/index.ts";
import { compileAmount, compileWhen, ExpressionError } from "../../src/policy/cel/expression.ts";
import { applyEdit } from "../../src/policy/edit/edit.ts";
import { compileListedSchema } from "../../src/policy/json-schema/listed.ts";
import { compileArgumentSchema, compileSchema } from "../../src/policy/json-schema/schema.ts";
import { dataOf } from "../support/policy.ts";
import { AWKWARD, damaged, fuzz, joined, jsonText, list, one, soup, unlessRefused } from "./support.ts";

const FULL = readFileSync(new URL("full-policy.yaml", import.meta.url), "utf8");
const SETTINGS = parse(FULL);

async function loadsOrExplains(text) {
  try {
    const policy = await loadPolicy(text);
    for (const tool of ["pay", "deploy"]) judge(policy, { tool, args: { amount: 1 } }, { disk: memoryDisk() });
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    expect(error.message).toMatch(/^gatelatch\.yaml:[1-9]\d*:[1-9]\d*: \S/);
    expect(error.message).not.toMatch(/\bundefined\b|\[object |\bNaN\b/);
  }
}

const YAML = [...AWKWARD, ..."{}[]:,-#&*!|>?%“", "&a ", "*a", "<<: ", "\n  ", "\n---\n", "__proto__"];
fuzz("a damaged policy loads, or says where it is wrong", 150, [damaged(one(FULL), YAML)], loadsOrExplains);

function pathsIn(value, path = []) {
  const members = typeof value === "object" ? Object.entries(value) : [];
  return members.flatMap(([key, member]) => [[...path, key], ...pathsIn(member, [...path, key])]);
}
const odd = fc.oneof(
  one(null, true, 0, -1, 1.5, 1e30, [], {}, [[]], [null], [{}], { constructor: 1 }, { "": "" }, { $ref: "#" }),
  soup([...AWKWARD, ..."*/.:{},$~[a1", "**", "..", "constructor", "__proto__", "$PROJECT"], 4),
);
fuzz(
  "any value or key in any place loads, or is explained",
  200,
  [one(...pathsIn(SETTINGS)), odd, fc.boolean()],
  (...given) => {
    const [path, value, isKey] = given;
    const settings = structuredClone(SETTINGS);
    const holder = path.slice(0, -1).reduce((parent, key) => parent[key], settings);
    const [key, member] = isKey && typeof value === "string" ? [value, holder[path.at(-1)]] : [path.at(-1), value];
    Object.defineProperty(holder, key, { value: member, enumerable: true });
    return loadsOrExplains(JSON.stringify(settings));
  },
);

const layout = fc.record({
  indent: one(1, 2, 4),
  indentSeq: fc.boolean(),
  collectionStyle: one("any", "block", "flow"),
  defaultStringType: one("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE"),
  lineWidth: one(0, 80),
  directives: fc.boolean(),
});
const saved = fc
  .tuple(layout, one("", "\ufeff"), one("\n", "\r\n", "\r"), one("", "\n", "# Note: [a]\n"), fc.boolean())
  .map(([options, mark, lineEnd, between, endsLine]) => {
    const text = stringify(SETTINGS, options).replace(/^(?=\w)/gm, between);
    return mark + (endsLine ? text : text.trimEnd()).replaceAll("\n", lineEnd);
  });
const meaningOf = async (text) => JSON.stringify(await dataOf(text)).replace(/gatelatch\.yaml:\d+/g, "");
const MEANING = await meaningOf(FULL);
fuzz("a policy means the same however it is laid out and saved", 40, [saved], async (text) => {
  expect(await meaningOf(text)).toBe(MEANING);
});

const edit = fc.oneof(
  fc.record({
    path: one(["shell", "allow"], ["shell", "ask"], ["paths", "write"], ["network", "allow"]),
    appends: one(true),
  }),
  fc.record({ path: one(["tools", "new"], ["tools", "run_tests"], ["tools", "pay", "action"], ["approvals", "wait"]) }),
);
fuzz(
  "an edit changes its own setting alone, in any layout",
  60,
  [saved, edit, soup([...AWKWARD, ..."a#:,]"], 3)],
  (text, change, value) => {
    const expected = structuredClone(SETTINGS);
    const holder = change.path.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), expected);
    const key = change.path.at(-1);
    holder[key] = change.appends ? [...(holder[key] ?? []), value] : value;
    const edited = applyEdit(text, { ...change, value });
    expect(parse(edited.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"))).toEqual(expected);
  },
);

const { truth } = fc.letrec((tie) => ({
  text: fc.oneof(
    { maxDepth: 2 },
    one("args.a", "args.b", "''", "'a'", '"b,"', "'\\x41'", "r'\\n'", "'''a'''"),
    joined("(", tie("text"), " + ", tie("text"), ")"),
    joined(tie("text"), one(".trim()", ".lowerAscii()", ".upperAscii()", ".split(',')[0]", ".split(',').join('-')")),
    joined("(", tie("truth"), " ? ", tie("text"), " : ", tie("text"), ")"),
  ),
  truth: fc.oneof(
    { maxDepth: 2 },
    one("has(args.a)", "has(args.c)", "'b' in args", "args.a.matches('^a+$')"),
    joined(tie("text"), one(" == ", " != ", " < ", " >= "), tie("text")),
    joined(tie("text"), one(".contains(", ".startsWith(", ".endsWith("), tie("text"), ")"),
    joined(tie("text"), one(".indexOf(", ".lastIndexOf("), tie("text"), ") > ", one("0", "1")),
    joined("args.list", one(".all", ".exists", ".exists_one"), "(x, x == ", tie("text"), ")"),
    joined("size(args.list.filter(x, x < ", tie("text"), ").map(x, x + x)) == 1"),
    joined("!(", tie("truth"), one(" && ", " || "), tie("truth"), ")"),
  ),
}));
const word = soup([..."aAb, "], 3);
const words = fc.record({ a: word, b: word, list: list(word, 3) }, { noNullPrototype: true });
fuzz("conditions on text and lists agree with another CEL evaluator", 500, [truth, words], async (when, args) => {
  expect((await compileWhen(when, undefined)).evaluate({ tool: "t", args })).toBe(evaluate(when, { args }));
});

const CALLS =
  `size() int(@) uint(@) double(@) string(@) bool(@) type(@) dyn(@) timestamp(@) duration(@) -@ !@ [@] {'a':@}
  @.a @[0] @.sum() @.join() @.size() @.trim() @.map(x,x) @.all(x,x) has(@.a)`.split(/\s+/);
const PAIRS = "@+@ @-@ @*@ @/@ @%@ @<@ @==@ @[@] @&&@ {@:@} @.substring(@) @.split(@) @.indexOf('a',@) (@)in(@)".split(
  " ",
);
const { term } = fc.letrec((tie) => ({
  term: fc.oneof(
    { maxDepth: 3 },
    one("args.a", "args.a", "args.b", "args.b", "0", "1u", "1e308", "0x10", "null", "'1h'", "'2030-01-31T09:00:00Z'"),
    one(...CALLS, ...PAIRS).chain((form) =>
      joined("(", ...form.split(/(@)/).map((part) => (part === "@" ? tie("term") : part)), ")"),
    ),
  ),
}));
const operand = jsonText(one("a", "constructor"), soup([...AWKWARD, "1", "1h", "1e999", "-"], 2)).value;
fuzz(
  "any expression on any values gives a result or a reason",
  700,
  [fc.oneof(term, damaged(term, [...AWKWARD, ..."().?:"])), operand, operand],
  async (text, a, b) => {
    const args = await unlessRefused(Error, () => parseJson(`{"a":${a},"b":${b}}`));
    for (const [compile, source] of [
      [compileWhen, `${text} == args.b`],
      [compileAmount, text],
    ]) {
      const expression = await unlessRefused(ExpressionError, () => compile(source, undefined));
      const result = expression?.evaluate({ tool: "t", args: args ?? {} }) ?? false;
      expect(String(result.reason ?? result)).toMatch(
        result.reason ? /^(?!.*(?:undefined|\[object ))/s : /^(?:true|false|\d+(?:\.\d+)?)$/,
      );
    }
  },
);

const KEYWORDS =
  `$ref $defs $id $anchor type enum const minimum multipleOf maxLength pattern format items prefixItems contains
  properties patternProperties additionalProperties unevaluatedProperties unevaluatedItems required dependencies allOf anyOf
  oneOf not if then uniqueItems default __proto__ a`.split(/\s+/);
const MEANINGS = [
  "#",
  "#/$defs/a",
  "#/properties/a",
  "#/%",
  "#a",
  "a",
  "(",
  "object",
  "integer",
  "date",
  "uri",
  "constructor",
];
const strict = (texts) => texts.map((text) => unlessRefused(Error, () => parseJson(text)));
const anySchema = strict(jsonText(one(...KEYWORDS), one(...MEANINGS)).object);
fuzz("any JSON, taken for a schema, judges any value", 700, [anySchema, strict(operand)], async (...given) => {
  const [schema = {}, a = null] = await Promise.all(given);
  const problems = [
    ...(await compileSchema(schema)).validate(a, "args"),
    ...(await compileListedSchema(schema)).check({ a }),
  ];
  for (const { message } of problems) expect(message).toMatch(/^`args/);
  expect((await compileArgumentSchema(schema, true)).test(a)).toBeTypeOf("boolean");
});
