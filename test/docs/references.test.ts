import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import own from "../../package.json" with { type: "json" };
import { CODES, RETRIES } from "../../src/base/decision.ts";
import { createProgram } from "../../src/cli/program.ts";
import { EXAMPLES, fullName } from "../../src/cli/usage/guidance.ts";
import * as library from "../../src/doors/library/index.ts";
import { commandSections } from "./cli-page.ts";
import { familyOf, parseGatelatch, unknownIn } from "./commands.ts";
import { PAGES, proseOf, rowsOf, textOf } from "./pages.ts";

const commands = familyOf(createProgram());
const namesIn = (page) => rowsOf(page).map(([name]) => name);
const quotedIn = (file, type) => type.exec(textOf(file))[0].match(/(?<=")\w+(?=")/g);

test("codes.md has every violation code with its retry advice, every advice and every error code, and no other", () => {
  const rows = rowsOf("docs/codes.md");
  const violations = rows.filter(([, retry]) => RETRIES.includes(retry));
  expect(Object.fromEntries(violations.map(([code, retry]) => [code, retry]))).toEqual(CODES);
  const others = rows.filter((row) => !violations.includes(row)).map(([name]) => name);
  expect(others.sort()).toEqual([...RETRIES, ...quotedIn("src/base/errors.ts", /type ErrorCode[^;]*/)].sort());
});

test("authoring.md has every warning", () => {
  expect(namesIn("docs/authoring.md")).toEqual(
    expect.arrayContaining(quotedIn("src/policy/lint/warning.ts", /code:[^;]*/)),
  );
});

test("cli.md has every command and option; `npm test -- -u` rewrites it", async () => {
  const [introduction] = textOf("docs/cli.md").split(/(?<=<!-- The rest .* -->\n)/);
  await expect(`${introduction}\n${commandSections()}`).toMatchFileSnapshot("../../docs/cli.md");
});

test("cli.md has every variable that is the user's to set", () => {
  const sources = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const read = new Set(sources.flatMap((name) => textOf(join("src", name)).match(/\bGATELATCH_[A-Z_]+/g) ?? []));
  // Gatelatch sets these itself, or has the user choose their endings.
  const internal = /^GATELATCH_(?:HEADER_|TREE_|WEBHOOK_|SERVER$|POLICY$)/;
  expect(
    namesIn("docs/cli.md")
      .filter((name) => /^GATELATCH_[A-Z_]+$/.test(name))
      .sort(),
  ).toEqual([...read].filter((name) => !internal.test(name)).sort());
});

test("library.md names every entry point, and all that the main one exports", () => {
  const entries = Object.keys(own.exports).filter((path) => /^\.\/[\w-]+$/.test(path));
  const names = [...Object.keys(library), ...entries.map((path) => path.replace(".", "gatelatch"))];
  expect(names.filter((name) => !new RegExp(`[\`"]${name}\\b`).test(textOf("docs/library.md")))).toEqual([]);
});

test("every command, argument and option has help", () => {
  const unexplained = commands.flatMap((command) =>
    [{ description: command.description() }, ...command.registeredArguments, ...command.options]
      .filter(({ description }) => !description)
      .map(() => fullName(command)),
  );
  expect(unexplained).toEqual([]);
});

test.each(Object.entries(EXAMPLES))("the examples in the help of %s are right", (name, lines) => {
  expect(commands.map(fullName)).toContain(name);
  for (const line of lines) expect(() => parseGatelatch(line)).not.toThrow();
});

test.each(PAGES)("the commands, options and scripts that %s mentions exist", (page) => {
  const mentions = proseOf(page).match(/(?<=`)gatelatch [^`]+(?=`)/g) ?? [];
  expect(mentions.filter((mention) => unknownIn(mention.replaceAll("\n", " "), commands).length > 0)).toEqual([]);
  const scripts = textOf(page).match(/(?<=npm run )(?!deploy\b)[\w:-]+/g) ?? [];
  expect(scripts.filter((name) => !(name in own.scripts))).toEqual([]);
});

test("a wrong command or option would be noticed", () => {
  expect(unknownIn("gatelatch store bakup FILE")).toEqual(["bakup"]);
  expect(unknownIn("gatelatch log [--json] [--tail]")).toEqual(["--tail"]);
  expect(() => parseGatelatch("echo | gatelatch credential issue --role workload")).toThrow("--out");
});
