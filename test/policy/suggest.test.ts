import { expect, test } from "vitest";
import { closest } from "../../src/base/suggest.ts";

test.each([
  ["wirte_file", "write_file"],
  ["WriteFile", "write_file"],
  ["allowed", "allow"],
  ["aks", "ask"],
  ["banana", undefined],
  ["", undefined],
])("%j suggests %s", (word, meant) => {
  expect(closest(word, ["read_file", "write_file", "allow", "ask"])).toBe(meant);
});
