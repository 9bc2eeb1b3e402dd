import { expect, test, vi } from "vitest";
import { policyOf } from "../support/policy.ts";

const { loaded, noting } = vi.hoisted(() => {
  const loaded = [];
  const noting = (name) => (original) => {
    loaded.push(name);
    return original();
  };
  return { loaded, noting };
});

vi.mock("@marcbachmann/cel-js", noting("cel"));
vi.mock("re2js", noting("re2"));
vi.mock("@cfworker/json-schema", noting("formats"));

test("each library loads only once a policy needs it", async () => {
  const load = (entry) =>
    policyOf({ tools: { t: { action: "allow", ...entry } }, budgets: { calls: { limit: 5, per: "run" } } });
  await load({ args: { a: "text", n: { type: "integer", maximum: 5 } }, spend: { calls: 1 } });
  expect(loaded).toEqual([]);
  await load({ rules: [{ when: "args.n > 1", action: "deny" }] });
  expect(loaded).toEqual(["cel"]);
  await load({ args: { a: { pattern: "^a" } } });
  expect(loaded).toEqual(["cel", "re2"]);
  await load({ args: { a: { format: "date" } } });
  expect(loaded).toEqual(["cel", "re2", "formats"]);
});
