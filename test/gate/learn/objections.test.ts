import { expect, test } from "vitest";
import { isOfFlow, isOfTheMoment, isOutsideRoots, isUnlisted } from "../../../src/gate/history/objections.ts";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { lineageOf } from "../../../src/ledger/standing.ts";
import { createPast, FLOWS } from "./support.ts";

const kindOf = (violation) => (isUnlisted(violation) ? "unlisted" : isOfTheMoment(violation) ? "moment" : "objection");
const shell = { action: "allow", roles: { command: "shell" } };
const rule = (action, message, when = "true") => ({
  tools: { t: { action: "allow", rules: [{ when, action, message }] } },
});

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
  ["objection", rule("ask", "A person must approve this call."), {}],
  ["objection", rule("ask", "A large `amount` needs a person's approval.", "args.amount > 1"), { amount: 2 }],
  ["objection", rule("ask", "The server does not list old orders.", "args.age > 1"), { age: 2 }],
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

test("what a person's own rule asks about is not learned as free, however it is worded", async () => {
  const past = await createPast({ mode: "observe", ...rule("ask", "A person must approve this call.", "args.n > 5") });
  await past.call("t", { n: 9 });
  expect((await past.learn({ earlier: undefined })).counts).toMatchObject({ free: 0, "ruled-out": 1 });
});

test("a refusal for the state of a credential or of the inbox is not replayed", async () => {
  const past = await createPast({ tools: { t: "allow", u: "ask" }, run: { halt: "off" } });
  const { id } = await past.operator.issueCredential({ role: "workload", run: "main" });
  await past.operator.revokeCredential(id);
  const lineage = await past.keeper.ledger.read((view) => lineageOf(view, past.gate.id));
  await LocalGate.attend(past.keeper, lineage, { credential: id }).admit({ tool: "t", args: {} });
  for (let n = 0; (await past.decide("u", { n })).verdict === "ask"; n++);
  const { lines, totals } = await past.replay({ tools: { t: "allow", u: "ask" } });
  expect([lines, totals.skipped]).toEqual([[], 2]);
});

test("words about a name's address, from a rule or an agent, leave a replay in no doubt", async () => {
  const past = await createPast(rule("deny", "That resolves to nothing good."));
  await past.call("t", { url: "https://api.example.com/" });
  expect((await past.replay({ tools: { t: "allow" } })).lines).toEqual(["t deny>allow"]);
});
