import { existsSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { PAGES, proseOf } from "./pages.ts";

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [
    ...proseOf(page)
      .replace(/`[^`\n]*`/g, "code")
      .matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g),
  ].map(([link, path, anchor]) => ({
    link,
    target: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  }));

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const leadsSomewhere = ({ target, anchor }) => existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
  expect(linksOf(page).filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md").map(({ target }) => target);
  expect(PAGES.filter((page) => page.startsWith("docs/") && !linked.includes(page))).toEqual([]);
});

test.each(PAGES)("the project's files that %s names are there", (page) => {
  const named =
    proseOf(page).match(/(?<=`)(?:scripts|examples|deploy|bench|schema|test|src)\/[\w./-]+\.\w+(?=`)/g) ?? [];
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});
