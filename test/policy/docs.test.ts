import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { policyOf } from "../support/policy.ts";

const SECTION =
  /^(?:version|extends|tools|paths|network|secrets|pins|results|flows|shell|budgets|run|approvals|examples):/m;

const policies = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .flatMap((name) => {
    const page = readFileSync(`docs/${name}`, "utf8");
    return [...page.matchAll(/^```ya?ml\n(.*?)^```/gms)].map(({ 1: text, index }) => ({
      place: `docs/${name}:${page.slice(0, index).split("\n").length}`,
      text,
    }));
  })
  .filter(({ text }) => SECTION.test(text));

test.each(policies)("the policy at $place loads", async ({ text }) => {
  const extended = (text.match(/(?<=\.\/)[\w-]+\.yaml/g) ?? []).map((name) => [name, {}]);
  const whole = /^version:/m.test(text) ? text : `version: 1\n${text}`;
  await expect(policyOf(whole, "/ws", Object.fromEntries(extended))).resolves.toHaveProperty("toolRule");
});
