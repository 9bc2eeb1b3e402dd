import fc from "fast-check";
import { expect, test } from "vitest";
import { addDecimals, compareDecimals, subtractDecimals, toDecimal } from "../../src/base/decimal.ts";
import { readNumber } from "../../src/base/json/value.ts";

test.each([
  [1200, "1200"],
  [-0, "0"],
  [0.1, "0.1"],
  [1e21, "1000000000000000000000"],
  [-1.5e-7, "-0.00000015"],
  [12n, "12"],
  ["+007.500", "7.5"],
  [".5", "0.5"],
  ["-0.0e9", "0"],
  ["12.5e1", "125"],
  [readNumber("5000.0000000000000001"), "5000.0000000000000001"],
  ["1e99", `1${"0".repeat(99)}`],
  ["1e-100", `0.${"0".repeat(99)}1`],
])("%s is written as %s", (value, text) => {
  expect(toDecimal(value)).toBe(text);
});

test.each([
  Number.NaN,
  Number.POSITIVE_INFINITY,
  "",
  ".",
  "e5",
  " 1",
  "0x10",
  "1,000",
  "1e100",
  "1e-101",
  "1e999999999",
])("%j is not an amount", (value) => {
  expect(toDecimal(value)).toBeUndefined();
});

test("sums are exact", () => {
  expect(addDecimals("0.1", "0.2")).toBe("0.3");
  expect(addDecimals("0.25", "0.75")).toBe("1");
  expect(subtractDecimals("0.1", "0.15")).toBe("-0.05");
  expect(subtractDecimals("0.1", "0.1")).toBe("0");
  expect(compareDecimals("5000.0000000000000001", "5000")).toBe(1);
});

test("text that is not a plain decimal is never read as one", () => {
  for (const text of ["", "0x10", "1e3"]) expect(() => addDecimals(text, "1")).toThrow("not a plain decimal");
});

test("subtracting undoes adding, and order agrees with doubles", () => {
  const amount = fc.tuple(fc.integer(), fc.integer({ min: -20, max: 20 })).map(([a, b]) => toDecimal(`${a}e${b}`));
  const holds = fc.property(amount, amount, (a, b) => {
    expect(subtractDecimals(addDecimals(a, b), b)).toBe(a);
    expect(compareDecimals(a, b)).toBe(Math.sign(Number(a) - Number(b)));
  });
  fc.assert(holds, { seed: 3 });
});
