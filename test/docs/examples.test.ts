import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { usePostgres } from "../support/postgres.ts";
import { commandsIn, parseGatelatch } from "./commands.ts";
import { DOOR_EXAMPLES } from "./door-examples.ts";
import { BLOCKS, blockOf } from "./pages.ts";
import { checkPolicy, isPolicy, POLICY_EXAMPLES } from "./policy-examples.ts";
import { RECORD_EXAMPLES } from "./record-examples.ts";
import { POSTGRES_EXAMPLES, SERVICE_EXAMPLES } from "./service-examples.ts";

const LOCAL = [...POLICY_EXAMPLES, ...DOOR_EXAMPLES, ...RECORD_EXAMPLES, ...SERVICE_EXAMPLES];
const ALL = [...LOCAL, ...POSTGRES_EXAMPLES];

const covers = ({ page, words }, block) => block.page === page && words.some((each) => block.text.includes(each));

test("every block is a policy, or has an entry in one of test/docs/*-examples.ts", () => {
  const uncovered = BLOCKS.filter((block) => !isPolicy(block) && !ALL.some((entry) => covers(entry, block)));
  expect(uncovered.map(({ place }) => place)).toEqual([]);
});

test("every entry still has its blocks, and one that runs them names each alone", () => {
  for (const { page, words, file } of ALL) {
    for (const each of words) {
      const found = BLOCKS.filter((block) => covers({ page, words: [each] }, block)).length;
      expect(found, `${page}: ${each}`).toSatisfy((count) => (file ? count > 0 : count === 1));
    }
    if (file) expect(existsSync(file), file).toBe(true);
  }
});

test.each(BLOCKS.filter(isPolicy))("the policy at $place loads", ({ text }) => checkPolicy(text));

test.each(BLOCKS.filter(({ language, text }) => language === "sh" || text.startsWith("$ ")))(
  "the commands at $place are well formed",
  ({ text }) => {
    for (const { line } of commandsIn(text)) expect(() => parseGatelatch(line), line).not.toThrow();
  },
);

describe.skipIf(process.platform === "win32")("examples", () => {
  for (const { page, words, check } of LOCAL.filter(({ check }) => check)) {
    test(`${page}: ${words[0]}`, () => check(blockOf(page, words[0])));
  }

  describe("on Postgres", () => {
    const postgres = usePostgres();
    for (const { page, words, check } of POSTGRES_EXAMPLES) {
      test(`${page}: ${words[0]}`, async () => check(blockOf(page, words[0]), await postgres().createDatabase()));
    }
  });
});
