import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { listFields } from "../../src/engine/fields.ts";
import { createGate } from "../support/gate.ts";
import { createSite } from "../support/site.ts";
import { blockOf, proseOf } from "./pages.ts";

const PAGE = "ARCHITECTURE.md";

/** Loads the block that holds these words, with the imports that it leaves out. */
function sketch(words, imports) {
  const lines = Object.entries(imports).map(
    ([name, file]) => `import { ${name} } from ${JSON.stringify(resolve("src", file))};`,
  );
  const path = join(createSite().root, "sketch.ts");
  writeFileSync(path, [...lines, blockOf(PAGE, words)].join("\n"));
  return import(path);
}

test("every path that it names is there", () => {
  const named = proseOf(PAGE).match(/(?<=`)\w+\/[\w./-]*(?=`)/g);
  expect(named.filter((path) => !existsSync(path) && !existsSync(join("src", path)))).toEqual([]);
});

test("the sketch of a check finds what it says", async () => {
  const { checkLength } = await sketch("checkLength", { denial: "base/decision.ts" });
  const findings = [];
  checkLength({ fields: listFields({ fits: "a".repeat(1000), list: ["a".repeat(1001)] }, new Map()), findings });
  expect(findings).toMatchObject([{ action: "deny", code: "argument_invalid", field: "args.list[0]" }]);
});

test("the sketch of a door runs only what is allowed, and masks its result", async () => {
  const { serve } = await sketch("function serve", { explain: "gate/explain.ts", maskResult: "gate/results.ts" });
  const { gate } = await createGate({ tools: { read: "allow" } });
  const ran = [];
  const run = async ({ tool }) => {
    ran.push(tool);
    return ["ghp", "aB3dE5gH7".repeat(4)].join("_");
  };
  expect(await serve(gate, { tool: "read", args: {} }, run)).toContain("[gatelatch:masked ");
  expect(await serve(gate, { tool: "drop", args: {} }, run)).toContain("purpose_exceeded");
  expect(ran).toEqual(["read"]);
});
