import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { toJsonSchema } from "@valibot/to-json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { PRESETS } from "../../src/policy/presets/index.ts";
import { policyFile } from "../../src/policy/reading/schema.ts";
import { policyOf } from "../support/policy.ts";

const schema = { title: "Gatelatch policy", ...toJsonSchema(policyFile) };
const accepts = (text) => new Validator(structuredClone(schema), "7").validate(parse(text)).valid;

test("the published schema is current (renew it with `npx vitest run test/policy -u`)", async () => {
  const format = ["node_modules/@biomejs/biome/bin/biome", "format", "--stdin-file-path=schema/policy.schema.json"];
  const text = execFileSync(process.execPath, format, { input: JSON.stringify(schema, null, 2), encoding: "utf8" });
  await expect(text).toMatchFileSnapshot("../../schema/policy.schema.json");
});

test("the schema and the reader accept every preset and every policy in the manual's page", async () => {
  const page = readFileSync(new URL("../../docs/policy.md", import.meta.url), "utf8");
  const shown = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
  expect(shown.length).toBeGreaterThan(2);
  for (const text of [...shown, ...[...PRESETS.values()].map((preset) => preset.text)]) {
    expect(accepts(text), text).toBe(true);
    await policyOf(text, "/ws", { "team.yaml": {} });
  }
});

test.each(["tools: {}", "version: 1\ntool: {}", "version: 1\ntools: { a: alow }", "version: 1\nrun: { lease: 60 }"])(
  "the schema refuses %j",
  (text) => expect(accepts(text)).toBe(false),
);
