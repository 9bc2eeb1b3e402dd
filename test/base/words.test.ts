import fc from "fast-check";
import { expect, test } from "vitest";
import { decide, denial } from "../../src/base/decision.ts";
import { formatDuration, parseDuration } from "../../src/base/duration.ts";
import { visible, visibleJson } from "../../src/base/text.ts";

test("whatever cannot be seen is spelt out, and ordinary text is not", () => {
  expect(visible("\x1b[2J\x9b\r\u202e\u200b\u00a0\u3164\u{e0041}")).toBe(
    "\\u{1b}[2J\\u{9b}\\r\\u{202e}\\u{200b}\\u{a0}\\u{3164}\\u{e0041}",
  );
  expect(visible("naïve 日本 🙂 £5")).toBe("naïve 日本 🙂 £5");
});

test("visible JSON means the same", () => {
  const property = fc.property(fc.string({ unit: "binary" }), (text) => {
    const json = visibleJson(JSON.stringify(text));
    return JSON.parse(json) === text && visible(json) === json;
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("durations need a unit", () => {
  expect(["0s", "500ms", "1.5s", "1h30m", "1h 30m", "2d"].map(parseDuration)).toEqual([
    0, 500, 1500, 5.4e6, 5.4e6, 1.728e8,
  ]);
  for (const text of ["", "15", "-1s", "1w", "1e3s", "m"]) expect(parseDuration(text)).toBeUndefined();
  expect([-5, 999, 1000, 899_999, 3.6e6, 9.0061e7].map(formatDuration)).toEqual([
    "0ms",
    "999ms",
    "1s",
    "14m59s",
    "1h",
    "1d1h",
  ]);
});

test("the strictest finding decides, and the least hopeful advises", () => {
  const ask = { ...denial("inline_secret", "args.a", ""), action: "ask" };
  const [paused, killed] = [denial("paused", "run", ""), denial("killed", "run", "")];
  expect(decide([])).toEqual({ verdict: "allow", violations: [] });
  expect(decide([ask])).toMatchObject({
    verdict: "ask",
    retry: "after_approval",
    violations: [{ code: "inline_secret" }, { code: "needs_human" }],
  });
  expect(decide([ask, paused])).toMatchObject({ verdict: "deny", retry: "after_resume" });
  expect(decide([killed, paused]).retry).toBe("never");
  expect(decide([{ ...killed, observed: true }])).toMatchObject({ verdict: "allow", violations: [{ code: "killed" }] });
});

test.each([
  ["killed", ["killed"]],
  ["paused", ["paused"]],
  ["purpose_exceeded", ["purpose_exceeded"]],
  ["path_denied", ["path_denied", "needs_human"]],
])("beside %s, a need for approval is listed only if a changed call could get it", (code, codes) => {
  const ask = { ...denial("needs_human", "tool", ""), action: "ask" };
  expect(decide([denial(code, "run", ""), ask]).violations.map((violation) => violation.code)).toEqual(codes);
});
