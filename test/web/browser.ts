import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeEach, expect, onTestFinished } from "vitest";

export const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find(existsSync);

const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** Call once in a test file. It gives the way to open a page, which fails the test on a script or CSP error. */
export function useBrowser() {
  let launching: Promise<unknown> | undefined;
  beforeEach(({ skip }) => {
    if (executablePath) return;
    if (process.env.CI) throw new Error("Chromium is not on PATH, and CI must run the browser tests.");
    skip("Chromium is not on PATH. Install it to run the browser tests.");
  });
  afterAll(async () => (await launching)?.close());

  return async (options = {}) => {
    launching ??= chromium.launch({ executablePath, args: FLAGS });
    const context = await (await launching).newContext(options);
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()));
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    return page;
  };
}

/** What axe finds serious or critical, in light and in dark. */
export async function seriousFindings(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const findings = [];
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical")
        findings.push(...nodes.map(({ target, failureSummary }) => `${colorScheme} ${id} ${target} ${failureSummary}`));
    }
  }
  return findings;
}
