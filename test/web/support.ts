import { expect } from "vitest";
import { seriousFindings } from "./browser.ts";

export const soon = (read) => expect.poll(read, { timeout: 15_000 });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const confirm = (page, name) => button(page.getByRole("dialog"), name).click();

const SPILLING = `[document.documentElement, ...document.querySelectorAll(".page, .request-body, dialog")]
  .filter((each) => each.scrollWidth > each.clientWidth).length`;

/** Nothing became markup, nothing spills sideways in either layout, and axe finds nothing serious. */
export async function expectSound(page) {
  const usual = page.viewportSize();
  expect(await page.locator("main img, main b").count()).toBe(0);
  for (const width of [861, 360]) {
    await page.setViewportSize({ width, height: 700 });
    expect(await page.evaluate(SPILLING)).toBe(0);
  }
  expect(await seriousFindings(page)).toEqual([]);
  await page.setViewportSize(usual);
}
