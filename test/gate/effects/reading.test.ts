import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readingsOf } from "../../../src/gate/effects/amounts.ts";
import { effectsIn } from "../../../src/gate/effects/read.ts";
import { jsonEffects } from "../../../src/gate/effects/read-json.ts";
import { momentsOf } from "../../../src/gate/effects/times.ts";
import { createSite } from "../../support/site.ts";

async function all(pages) {
  const effects = [];
  for await (const page of pages) effects.push(...page);
  return effects;
}

function read(content, encoding = undefined) {
  const path = join(createSite().workspace, "export");
  writeFileSync(path, content);
  return all(effectsIn(path, encoding)(["id", "payee"]));
}

const ROWS = [
  { id: "007", payee: 'Zoë, "Z"' },
  { id: "b", payee: "" },
];
const [FIRST, SECOND] = ROWS.map((row) => JSON.stringify(row));
const CSV = 'id,payee\n007,"Zoë, ""Z"""\nb,\n';

test.each([
  ["CSV", CSV],
  ["a byte-order mark and CRLF", `\ufeff${CSV.replaceAll("\n", "\r\n")}`],
  ["CR alone", CSV.replaceAll("\n", "\r")],
  ["semicolons under a title", 'sep=;\nAccount, current;1\n\nid;payee;;\n007;"Zoë, ""Z""";;\n;;;\nb\n'],
  ["tabs", 'id\tpayee\n007\tZoë, "Z"\nb\t\n'],
  ["padding and a guarded number", 'id , payee\n="007", "Zoë, ""Z"""\n b ,\n'],
  ["two exports joined", CSV.replace("\nb", "\nid,payee\nb")],
  ["JSON Lines", `${FIRST}\r\n\r\n${SECOND}`],
  ["comments", `// Exported {today}\n${FIRST}\n# page 2\n${SECOND}`],
  ["a list", `\ufeff${JSON.stringify(ROWS, null, 2)}`],
  ["an API's pages", `{"id":"page","data":[${FIRST}],"links":[{"rel":"next"}]}\n{"result":{"items":[${SECOND}]}}`],
  ["UTF-16", Buffer.from(`\ufeff${CSV}`, "utf16le"), "utf-16"],
  ["Windows-1252", Buffer.from(CSV, "latin1"), "windows-1252"],
])("%s is read", async (_, content, encoding) => {
  expect((await read(content, encoding)).map(({ fields }) => fields)).toEqual(ROWS);
});

test.each(["id,payee\n", "[]", '{"data":[],"has_more":false}'])("%s holds no effects", async (content) => {
  expect(await read(content)).toEqual([]);
});

test("lines are those of the file, and an effect's own lists are not taken for effects", async () => {
  expect((await read('title\n\nid,payee\na,"x\r\ny"\n\nb,z')).map(({ line }) => line)).toEqual([4, 7]);
  expect(await read('\n{"id":"a","refunds":[{"id":"r"}]}')).toMatchObject([{ line: 2, fields: { id: "a" } }]);
  expect(await read('{"amount":5,"tags":[]}')).toMatchObject([{ fields: { amount: 5 } }]);
  expect(await read('{"name":"pay","arguments":{"id":"a"}}')).toMatchObject([{ fields: { id: "a" } }]);
});

test.each([
  [" \n", "is empty"],
  ["Unauthorized\n", "is not a header"],
  [Buffer.from(CSV, "latin1"), "--encoding"],
  [Buffer.from("id,payee", "utf16le"), "--encoding utf-16"],
  ["id,payee\na,Smith, J\n", "Line 2 has more cells"],
  ['id,payee\na,"Smith\nb,c\n', "never closed"],
  ["id,payee,id\na,b,c\n", "More than one column"],
  [`[${FIRST},`, "cut short"],
  [`${FIRST}\n{"id":"b`, "line 2 is never closed"],
  [`${FIRST}\n{"id":1,"id":2}`, "line 2 cannot be read: an object has the same key twice"],
  ['["a"]', "other than a JSON object"],
])("%j is refused", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("JSON is read alike wherever its pieces are cut", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'\\"{}[],\na') });
  const property = fc.asyncProperty(
    fc.array(fc.record({ id: text })),
    fc.integer({ min: 1, max: 9 }),
    async (rows, size) => {
      const pieces = JSON.stringify(rows, null, 1).match(new RegExp(`.{1,${size}}`, "gs"));
      expect(await all(jsonEffects(pieces, ["id"]))).toEqual(rows.map((fields, n) => ({ fields, line: 2 + 3 * n })));
    },
  );
  await fc.assert(property, { seed: 3 });
});

test.each([
  [
    ["1234.5", "1,234.50", "1.234,50", "1 234,5", "1'234.50", "£1,234.50", "1234,50 €", "USD 1234.5", "1.2345E+3"],
    ["1234.5"],
  ],
  [["-12.5", "−12,50", "(12.50)", "12.50-", "-$12.50", "$-12.50", "($12.50)"], ["-12.5"]],
  [["1,234,567", "12,34,567", "1.234.567"], ["1234567"]],
  [["0.123", "0,123", ".123"], ["0.123"]],
  [["1,234"], ["1234", "1.234"]],
  [["", "-", "n/a", "12 CR", "1,2,3", "12.5%", "--1", "0x10", "1e999"], []],
])("the amounts %j stand for %j", (texts, readings) => {
  for (const text of texts) expect([text, readingsOf(text)]).toEqual([text, readings]);
});

test("a decimal mark settles what is ambiguous, and refuses the other form", () => {
  expect([readingsOf("1,234", "point"), readingsOf("1,234", "comma"), readingsOf("12.50", "comma")]).toEqual([
    ["1234"],
    ["1.234"],
    [],
  ]);
});

test.each([
  [
    ["2027-01-31T14:05:00.000Z", "2027-01-31 15:05+01", "Sun, 31 Jan 2027 14:05:00 GMT", "1801404300", "1801404300000"],
    ["2027-01-31T14:05 0"],
  ],
  [["2027/01/31 14:05", "1/31/27 2:05 PM", "31.01.2027, 14:05:00"], ["2027-01-31T14:05 14"]],
  [["2027-01-31", "20270131", "31-Jan-27", "January 31st, 2027", "31/1/2027"], ["2027-01-31T12:00 26"]],
  [["01/02/2027"], ["2027-02-01T12:00 26", "2027-01-02T12:00 26"]],
  [["", "46418", "2027-02-30", "31/31/2027", "2027-01-31 25:00", "yesterday"], []],
])("the times %j stand for %j", (texts, moments) => {
  const show = ({ at, doubt }) => `${new Date(at).toISOString().slice(0, 16)} ${doubt / 3_600_000}`;
  for (const text of texts) expect([text, momentsOf(text).map(show)]).toEqual([text, moments]);
});
