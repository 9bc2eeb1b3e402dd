import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSite } from "../../support/site.ts";
import { executablePath, useBrowser } from "../../web/browser.ts";
import { runProgram } from "./support.ts";

async function expectLines(example, lines, env = {}) {
  const site = createSite();
  Object.assign(site.env, env);
  cpSync(join(import.meta.dirname, "../../../examples"), join(site.workspace, "examples"), { recursive: true });
  const result = await runProgram(site, `import "./examples/${example}.mjs";`);
  expect(result).toEqual({ code: 0, stdout: `${lines.join("\n")}\n`, stderr: "" });
}

test("billing", () =>
  expectLines("billing", [
    "paid 1200 GBP",
    "refused: argument_invalid",
    "approved",
    "paid 9000 GBP",
    "refused: killed",
  ]));

test("a payment whose reply is lost is made once, and reconciles", () =>
  expectLines("lost-reply", [
    "attempt 1: no reply",
    "attempt 2: booked as invoice-1041",
    "admissions: 2, retries: 1, payments: 1, in agreement: true",
  ]));

describe("in Chromium", () => {
  useBrowser();

  test("an approval of Pay does not click Cancel", () => {
    const lines = [
      "approving: Pay on Order 1",
      "clicked",
      "approving: Pay on Order 2",
      "changed: true",
      "waiting: Cancel on Order 2",
      "the shop: paid order 1, paid order 2",
    ];
    return expectLines("changing-page", lines, { CHROMIUM: executablePath });
  });
});
