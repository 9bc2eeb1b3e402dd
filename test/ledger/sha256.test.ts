import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sha256, sha256InScript } from "../../src/ledger/sha256.ts";

test("the digest made in script is Node's, at every length around a block's end", () => {
  for (const character of ["a", "é", "日", "🙂", "\ud800", "\0"]) {
    for (let count = 0; count < 200; count++) {
      expect(sha256InScript(character.repeat(count))).toBe(hash("sha256", character.repeat(count)));
    }
  }
  const agrees = fc.property(fc.string({ unit: "binary", maxLength: 8192, size: "max" }), (text) => {
    expect(sha256InScript(text)).toBe(hash("sha256", text));
  });
  fc.assert(agrees, { seed: 1, numRuns: 50 });
});

test("nothing changes when a process has hashed enough to load Node's", () => {
  for (const text of ["short", "long ".repeat(4000), "short"]) expect(sha256(text)).toBe(hash("sha256", text));
});
