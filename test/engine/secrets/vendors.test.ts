import { describe, expect, test } from "vitest";
import { maskText } from "../../../src/engine/secrets/mask.ts";
import { formats } from "../../../src/policy/token-formats.ts";
import { madeUp } from "./made-up.ts";
import { findSecrets } from "./support.ts";

const detectorsIn = (text) => findSecrets(text).map(({ detector }) => detector);
const SEEDS = Array.from({ length: 50 }, (_, index) => index + 1);

describe.each(formats())("%s", (detector, anchors, _rest, hit, miss) => {
  test("finds its hit, to the last character", () => {
    for (const seed of SEEDS) {
      const token = madeUp(hit, seed);
      const start = detector.endsWith("-webhook") ? token.lastIndexOf("/") + 1 : 0;
      expect(findSecrets(token), token).toEqual([{ start, end: token.length, detector }]);
    }
  });

  test("passes its near miss", () => {
    expect(detectorsIn(madeUp(miss))).toEqual([]);
  });

  test("finds its hit in any surroundings", () => {
    const token = madeUp(hit);
    const pairs = [
      ["use ", " for now"],
      ['{"a":"', '"}'],
      ["line\\n", "\\n"],
      ["a%20", "&b=1"],
      ["鍵は", "です"],
      ["(`", "`)."],
      ["X=", "\r\n"],
    ];
    for (const [before, after] of pairs) {
      expect(detectorsIn(before + token + after), before).toEqual([detector]);
      expect(maskText(before + token + after)).not.toContain(token.slice(-12));
    }
  });

  test("survives endless repeats of its anchors", () => {
    for (const anchor of anchors.replaceAll("*", "").split(" ")) {
      for (const joint of ["", "-", "1."]) {
        const text = `${(anchor + joint).repeat(2000)} ${madeUp("ghp_<36>")}`;
        expect(findSecrets(text).at(-1)).toMatchObject({ end: text.length, detector: "github-token" });
      }
    }
  });
});

test("no two formats share a name or an anchor", () => {
  const names = formats().flatMap(([detector, anchors]) => [detector, ...anchors.replaceAll("*", "").split(" ")]);
  expect(new Set(names).size).toBe(names.length);
});

test.each([
  `ghp_${"x".repeat(36)}`,
  `sk-ant-api03-${"X".repeat(93)}`,
  `AKIA${"IOSFODNN7"}EXAMPLE`,
  `sk_test_${"4eC39HqLyjWD"}arjtT1zdp7dc`,
  `sk-${"1234567890abcdef".repeat(2)}`,
  "sk-proj-your-openai-api-key-goes-right-here-1",
  "glpat-put-a-personal-access-token-in-2025",
  "ASIAPACIFICREGIONALS",
])("the placeholder %s passes", (text) => {
  expect(maskText(text)).toBe(text);
});

test("filler beside a real token does not excuse it", () => {
  expect(detectorsIn(madeUp("sk-proj-<80>-example"))).toEqual(["openai-key"]);
});
