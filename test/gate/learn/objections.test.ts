import { expect, test } from "vitest";
import { isOfFlow, isOfTheMoment, isOutsideRoots, isUnlisted } from "../../../src/gate/history/objections.ts";
import { createPast, FLOWS } from "./support.ts";

const kindOf = (violation) => (isUnlisted(violation) ? "unlisted" : isOfTheMoment(violation) ? "moment" : "objection");
const shell = { action: "allow", roles: { command: "shell" } };
const rule = (action, message) => ({ tools: { t: { action: "allow", rules: [{ when: "true", action, message }] } } });

// Records keep their wording for good. If one of these fails after a rewording, add the new words and keep the old.
test.each([
  ["unlisted", {}, {}],
  ["unlisted", { default: "ask" }, {}],
  ["unlisted", { tools: { t: { action: "allow", args: { a: { type: "string" } } } } }, { a: "", b: 1 }],
  ["unlisted", { tools: { t: "allow" }, paths: { write: ["out"] } }, { path: "elsewhere/a.txt" }],
  ["unlisted", { tools: { t: "allow" }, network: { allow: ["api.example.com"] } }, { url: "https://docs.example.com" }],
  ["unlisted", { tools: { t: shell }, paths: { write: ["."] } }, { command: "make" }],
  ["moment", { tools: { t: { action: "allow", after: ["u"] }, u: "allow" } }, {}],
  ["objection", { tools: { t: "deny" } }, {}],
  [
    "objection",
    { tools: { t: "allow" }, network: { deny: ["docs.example.com"] } },
    { url: "https://docs.example.com" },
  ],
  ["objection", { tools: { t: shell }, paths: { write: ["."] }, shell: { deny: ["make"] } }, { command: "make" }],
  ["objection", rule("ask"), {}],
  ["objection", rule("ask", "Refunds may run only after `review`."), {}],
  ["objection", rule("deny", "This stays shut until the operator accepts it."), {}],
  ["objection", rule("deny", "The operator has taken this off the menu."), {}],
  [
    "objection",
    { tools: { t: shell }, paths: { write: ["."] }, shell: { deny: ["make"] } },
    { command: "make ' may run only after `x`'" },
  ],
])("%s: what the gate says under %j to %j", async (kind, policy, args) => {
  const { call, records } = await createPast(policy);
  await call("t", args);
  expect((await records()).at(-1).violations.map(kindOf)).toEqual([kind]);
});

test("a flow and a read outside the roots are told apart from words that only look like them", async () => {
  const paths = { write: ["out"], outside: "ask" };
  const { call, records } = await createPast({
    tools: { ...FLOWS.tools, t: { action: "allow", readonly: true } },
    paths,
  });
  const said = async (...sent) => {
    await call(...sent);
    return (await records()).at(-1).violations[0];
  };
  await call("inbox");
  const [flow, outside] = [await said("mail"), await said("t", { path: "a.txt" })];
  expect([isOfFlow(flow), isOutsideRoots(outside)]).toEqual([true, true]);
  expect(isOfFlow({ ...flow, code: "rule_denied" })).toBe(false);
  expect(isOutsideRoots({ ...outside, message: "`outside the policy's folders` is under `paths.ask`." })).toBe(false);
});
