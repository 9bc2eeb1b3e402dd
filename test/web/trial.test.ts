import { expect, test } from "vitest";
import { runTrial } from "../../src/web/workbench/trial.ts";

test("a refusal is shown as one when the decision leaves out an ask before it", async () => {
  const policy = `version: 1
tools:
  pay:
    action: deny
    rules:
      - { when: args.amount > 5, action: ask }
      - { when: args.amount > 50, action: deny }
`;
  const calls = JSON.stringify({ name: "pay", arguments: { amount: 70 } });
  const { results } = await runTrial({ policy, calls, hosts: "", disk: "", folder: "/workspace" });
  expect(results[0].reasons.map(({ code, tone }) => [code, tone])).toEqual([
    ["purpose_exceeded", "deny"],
    ["rule_denied", "deny"],
  ]);
});
