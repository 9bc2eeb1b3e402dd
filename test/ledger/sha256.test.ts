import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { sha256 } from "../../src/ledger/sha256.ts";

test("digests are the same before and after a process has hashed enough to load Node's", () => {
  const short = ["", "a", "é", "日", "🙂", "\ud800", "\0", "b".repeat(200)];
  for (const text of [...short, "long ".repeat(4000), ...short]) expect(sha256(text)).toBe(hash("sha256", text));
});
