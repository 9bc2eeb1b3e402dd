import fc from "fast-check";
import { parseTree } from "jsonc-parser";
import { expect } from "vitest";
import { addDecimals, compareDecimals, toDecimal } from "../../src/base/decimal.ts";
import { formatDuration, parseDuration } from "../../src/base/duration.ts";
import { JsonError, parseJson, parseWrittenJson } from "../../src/base/json/parse.ts";
import { splitRecords } from "../../src/base/json/records.ts";
import { childSpans } from "../../src/base/json/scan.ts";
import { ExactNumber } from "../../src/base/json/value.ts";
import { canonicalJson, writeJson } from "../../src/base/json/write.ts";
import { readCall } from "../../src/base/read-call.ts";
import { AWKWARD, damaged, fuzz, jsonText, list, numberText, one, soup, unlessRefused } from "./support.ts";

const keys = one("a", "b", "", "1", "01", "__proto__", "toJSON", 'a":', "\\", "\ud800", "tool", "args");
const { value, object } = jsonText(keys, soup([...AWKWARD, ..."a1:,{]/"], 4));
const anyText = damaged(value, [...AWKWARD, ..."{}[]:,-+.e01", "\\u", "//"]);

/** A number's text as a whole number and a power of ten, in one form for each value. */
function exactly(text) {
  const [, whole, fraction = "", exponent = 0] = /^([+-]?\d*)(?:\.(\d*))?(?:e(.+))?$/i.exec(text);
  let [units, power] = [BigInt(whole + fraction), Number(exponent) - fraction.length];
  for (; units !== 0n && units % 10n === 0n; power++) units /= 10n;
  return [units, units === 0n ? 0 : power + 0];
}

const byKey = (members) => ({ members: members.sort(([a], [b]) => (a < b ? -1 : 1)) });

/** What another parser finds in valid JSON. It throws if readers could disagree. */
function meaningOf(text, node = parseTree(text)) {
  if (node.type === "number") return { number: exactly(text.slice(node.offset, node.offset + node.length)) };
  if (node.type === "array") return node.children.map((child) => meaningOf(text, child));
  if (node.type !== "object") return node.value;
  const members = node.children.map(({ children: [key, member] }) => [key.value, meaningOf(text, member)]);
  const names = new Set(members.map(([key]) => key).filter((key) => key.isWellFormed()));
  if (names.size < members.length) throw new SyntaxError("ambiguous");
  return byKey(members);
}

function shapeOf(json) {
  if (typeof json === "number" || json instanceof ExactNumber) return { number: exactly(String(json)) };
  if (typeof json !== "object" || json === null) return json;
  return Array.isArray(json) ? json.map(shapeOf) : byKey(Object.entries(json).map(([key, v]) => [key, shapeOf(v)]));
}

fuzz("JSON is read as another parser reads it, and written without loss", 1500, [anyText], async (text) => {
  const expected = await unlessRefused(SyntaxError, () => [JSON.parse(text), meaningOf(text)][1]);
  const parsed = await unlessRefused(JsonError, () => parseJson(text));
  expect(shapeOf(parsed)).toEqual(expected);
  if (parsed === undefined) return;
  expect(meaningOf(writeJson(parsed))).toEqual(expected);
  expect(canonicalJson(parseWrittenJson(writeJson(parsed)))).toBe(canonicalJson(parsed));
});

fuzz("members are found where another parser finds them", 400, [object], (text) => {
  const members = parseTree(text).children.map(({ children: [key, { offset, length }] }) => [
    key.value,
    text.slice(offset, offset + length),
  ]);
  expect(childSpans(text).map(({ key, start, end }) => [key, text.slice(start, end).trim()])).toEqual(members);
});

fuzz("a file of records is split alike in any layout", 200, [list(object, 4), one(0, 2, "\t")], (objects, indent) => {
  const records = objects.map((text) => JSON.parse(JSON.stringify(JSON.parse(text))));
  const run = records.map((record) => JSON.stringify(record, null, indent)).join("\n\n");
  for (const file of [run, JSON.stringify(records, null, indent)]) {
    expect(splitRecords(file).map(({ text }) => JSON.parse(text))).toEqual(records);
  }
});

const call = value.map((args) => `{"tool":"t","args":{"a":${args}}}\n`);
fuzz("a damaged call is read whole or denied", 400, [damaged(call, [...AWKWARD, ..."{}[]:,"])], (file) => {
  for (const record of splitRecords(file)) {
    const read = readCall(record);
    expect(read.verdict ?? read.tool).toBe(read.verdict ? "deny" : JSON.parse(record.text).tool);
  }
});

fuzz("decimals agree with whole-number arithmetic", 1000, [numberText, numberText], (...texts) => {
  const scaled = (text) => ((units, power) => units * 10n ** BigInt(power + 500))(...exactly(text));
  const [a, b] = texts.map(toDecimal);
  if (a === undefined || b === undefined) return expect(texts.join()).toContain("400");
  const [left, right] = texts.map(scaled);
  expect(scaled(addDecimals(a, b))).toBe(left + right);
  expect(compareDecimals(a, b)).toBe(Math.sign(Number(left - right)));
  expect(toDecimal(addDecimals(a, b))).toBe(addDecimals(a, b));
});

const SIZES = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 };
const parts = list(fc.tuple(fc.nat(999), one("", " "), one(...Object.keys(SIZES))), 5, 1);
fuzz("a duration is the sum of its parts", 500, [parts, soup([..."019.-e mshd\n", "ms"], 6)], (given, noise) => {
  const total = given.reduce((sum, [amount, , unit]) => sum + amount * SIZES[unit], 0);
  expect(parseDuration(given.flat().join(""))).toBe(total);
  expect(parseDuration(formatDuration(total))).toBeLessThanOrEqual(total);
  expect(parseDuration(noise) ?? 0).toBeGreaterThanOrEqual(0);
});
