import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sdkClient } from "../../support/sdk-clients.ts";
import { createSite } from "../../support/site.ts";
import { runProgram } from "./support.ts";

const PROJECT = join(import.meta.dirname, "../../..");
const PAGE = readFileSync(join(PROJECT, "docs/library.md"), "utf8");
const blocks = [...PAGE.matchAll(/^```(\w*)\n(.*?)^```/gms)].map(([, language, text]) => ({ language, text }));
const [policy, ...programs] = blocks.map(({ text }) => text);

const BANK = `import { z } from "zod";
  export const payment = z.object({ amount: z.number(), currency: z.string() });
  export const bank = { pay: async ({ amount }) => "paid " + amount };`;
const MODELS = { ai: "aiModel", "openai-agents": "agentsModel", langchain: "langchainModel" };
const PAYMENT = { amount: 1200, currency: "GBP" };

/** The files that the page leaves to its reader. */
function siteFor(program) {
  const site = createSite(policy);
  const model = `import * as models from "${new URL("models.mjs", import.meta.url)}";
    const scripted = models.${MODELS[/"gatelatch\/(.*)"/.exec(program)?.[1]]};
    export const { model } = await scripted([["pay", ${JSON.stringify(PAYMENT)}]]);`;
  writeFileSync(join(site.workspace, "bank.mjs"), BANK);
  writeFileSync(join(site.workspace, "model.mjs"), model);
  return site;
}

test("the page is one policy, the examples' own, and then programs", () => {
  expect(policy).toBe(readFileSync(join(PROJECT, "examples/gatelatch.yaml"), "utf8"));
  expect(new Set(blocks.slice(1).map(({ language }) => language))).toEqual(new Set(["js"]));
});

test.each(programs.map((program, index) => [index + 1, program]))("example %i does as it says", async (_, program) => {
  const site = siteFor(program);
  const stdout = [...program.matchAll(/\/\/ → (.*\n)/g)].map(([, line]) => line).join("");
  expect(await runProgram(site, program)).toEqual({ code: 0, stdout, stderr: "" });
  if (stdout) return;
  // One that prints nothing is a server.
  const entry = { command: process.execPath, args: ["program.mjs"], cwd: site.workspace, env: site.env };
  const client = await sdkClient("1.x", entry);
  const reply = async (args) => (await client.callTool({ name: "pay", arguments: args })).content[0].text;
  expect(await reply(PAYMENT)).toBe("paid 1200");
  expect(await reply({ ...PAYMENT, currency: "USD" })).toContain("argument_invalid");
});
