import { readdirSync, readFileSync } from "node:fs";

const FENCED = /^ *(`{3,}|~{3,})(\w*)[^\n]*\n(.*?)^ *\1$/gms;

const markdownIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name) => (folder === "." ? name : `${folder}/${name}`));

export const PAGES = [...markdownIn("."), ...markdownIn("docs")];

export const textOf = (page) => readFileSync(page, "utf8");

/** A page without its fenced blocks. */
export const proseOf = (page) => textOf(page).replace(FENCED, "");

export const BLOCKS = PAGES.flatMap((page) => {
  const source = textOf(page);
  return [...source.matchAll(FENCED)].map(({ 2: language, 3: text, index }) => {
    const place = `${page}:${source.slice(0, index).split("\n").length}`;
    return { page, place, language, text };
  });
});

/** The one block of a page that holds these words. */
export function blockOf(page, words) {
  const found = BLOCKS.filter((block) => block.page === page && block.text.includes(words));
  if (found.length !== 1) throw new Error(`${found.length} blocks of ${page} hold \`${words}\`.`);
  return found[0].text;
}

/** The cells of each table row whose first cell is a name in backticks. */
export const rowsOf = (page) =>
  [...proseOf(page).matchAll(/^\| `.*(?= \|$)/gm)].map(([row]) =>
    row
      .slice(2)
      .split(" | ")
      .map((cell) => cell.replace(/^`([^`]*)`$/, "$1")),
  );
