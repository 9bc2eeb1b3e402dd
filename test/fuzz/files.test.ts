import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect } from "vitest";
import { GatelatchError } from "../../src/base/errors.ts";
import { HOSTS } from "../../src/base/hosts.ts";
import { parseConfig } from "../../src/cli/setup/config/file.ts";
import { installHook, removeHook } from "../../src/cli/setup/hooks.ts";
import { unwrapServers, wrapServers } from "../../src/cli/setup/wrap.ts";
import { readingsOf } from "../../src/gate/effects/amounts.ts";
import { csvEffects } from "../../src/gate/effects/read-csv.ts";
import { jsonEffects } from "../../src/gate/effects/read-json.ts";
import { momentsOf } from "../../src/gate/effects/times.ts";
import { AWKWARD, cut, damaged, fuzz, joined, list, one, places, soup, unlessRefused } from "./support.ts";

const LAUNCH = { node: "/opt/node", script: "/opt/gate/cli.js", state: "/var/gate" };
const wrap = (config, host) =>
  wrapServers(config, { ...LAUNCH, host, policyFor: () => "/p.yaml", optionsFor: () => [] });

/** Each `_` becomes a gap. */
const spaced = (template, gap) => joined(...template.split(/(_(?!s))/).map((part) => (part === "_" ? gap : part)));
const anyOrder = (parts) => fc.tuple(...parts).chain((texts) => fc.shuffledSubarray(texts, { minLength: 1 }));
const savedAs = (texts) =>
  fc.tuple(one("", "\ufeff"), texts, one("\n", "\r\n")).map(([mark, text, end]) => mark + text.replaceAll("\n", end));

const inList = one("", "", " ", "\n  ", " # a, ]\n");
const tomlPairs = fc.oneof(
  anyOrder([
    one('command = "run"', "'command'='run'"),
    fc.oneof(...["args = [_]", 'args = [_"x"_]', "args=[_'x'_,_'''y'''_,_]"].map((form) => spaced(form, inList))),
    one("env = {}", "env = { }", 'env = { K = "v" }', 'env.K = "v"', "timeout = 1"),
  ]),
  anyOrder([one('url = "https://a.example/mcp"'), one('http_headers = { X-Key = "v" }', 'http_headers.X-Key = "v"')]),
);
const tomlServer = (name) =>
  fc.tuple(tomlPairs, one("\n", " # a\n", "\n\n\t"), one(0, 1, 2)).map(([pairs, end, form]) => {
    if (form === 0) return [`[mcp_servers.${name}]`, ...pairs].join(end);
    if (form === 1) return ["[mcp_servers]", ...pairs.map((pair) => `${name} . ${pair}`)].join(end);
    return `[mcp_servers]${end}${name} = {${pairs.join(", ")}}`;
  });
const toml = joined(tomlServer("a"), one("", "\n", "\n[other]\nx = 1", '\n[mcp_servers.b]\ncommand = "b"'));

const inJson = one("", "", "", " ", "\n", "\n\t", "/* a, } */", " // b, ]\n");
const jsonServer = anyOrder([
  spaced('_"command"_:_"run"_', inJson),
  fc.oneof(...['"args":_[_]', '_"args":[_"x"_]_', '"args":[_"x"_,_"y",_]'].map((form) => spaced(form, inJson))),
  fc.oneof(...['_"env":{_}_', '"env":{_"K":"v"_}', '_"env":{"K":"v",_}'].map((form) => spaced(form, inJson))),
]).map((members) => members.join(","));
const hooks = fc.oneof(
  ...["_", ',_"hooks":{_}_', ',"hooks":{_"BeforeTool":[_{}_]_},'].map((form) => spaced(form, inJson)),
);
const json = joined(spaced('_{_"mcpServers":{_"a":{', inJson), jsonServer, one("", ","), "}}", hooks, "}");

function readJson(text) {
  const errors = [];
  const value = parseJsonc(text, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

for (const [path, texts, read, host] of [
  ["a.toml", toml, parseToml, "codex"],
  ["a.json", json, readJson, "gemini"],
]) {
  const dataOf = ({ text }) => read(text.replace(/^\ufeff/, ""));
  const hasHook = host === "gemini";
  fuzz(`set-up keeps ${path} valid, and undoing it restores every byte`, 400, [savedAs(texts)], (text) => {
    const original = parseConfig(path, text);
    const wired = wrap(hasHook ? installHook(original, { ...LAUNCH, host, policy: "/p.yaml" }) : original, host);
    const [before, after] = [original, wired].map((config) => Object.values(dataOf(config))[0].a);
    if (before.command) expect(after.args.slice(after.args.indexOf("--") + 1)).toEqual(["run", ...(before.args ?? [])]);
    const unwrapped = unwrapServers(wired, HOSTS, original);
    expect((hasHook ? removeHook(unwrapped, host, original) : unwrapped).text).toBe(text);
  });

  fuzz(
    `a damaged ${path} is refused, or wrapped without harm`,
    300,
    [damaged(texts, [...AWKWARD, ..."{}[]=:,.#1"])],
    (text) => {
      try {
        parseConfig(path, text);
      } catch (error) {
        return expect(error.message).toMatch(/^it (?:is not valid|does not hold)/);
      }
      const original = parseConfig(path, text);
      expect(unwrapServers(wrap(original, host), HOSTS, original).text).toBe(original.text);
    },
  );
}

async function rowsIn(text, at, isJson) {
  const pieces = (async function* () {
    yield* cut(text, at);
  })();
  const rows = [];
  const pages = isJson ? jsonEffects(pieces, ["id", "payee"]) : csvEffects(pieces, text, ["id", "payee"]);
  for await (const page of pages) rows.push(...page.map(({ fields }) => fields));
  return rows;
}

const cell = joined("x", soup([..."a é,;|\t\"'\n\\{]#"], 4), "x");
const rows = list(fc.record({ id: cell, payee: cell }, { noNullPrototype: true }), 4, 1);
const exported = fc
  .tuple(rows, one(..."{[,;\t|"), one("\n", "\r\n", "\n\n"), one("", "Statement\n"))
  .map(([given, form, end, title]) => {
    if (form === "[") return { given, isJson: true, text: JSON.stringify(given, null, 1).replaceAll("\n", end) };
    if (form === "{") return { given, isJson: true, text: given.map((row) => JSON.stringify(row)).join(end) };
    const quoted = (text) => (/["\n]/.test(text) || text.includes(form) ? `"${text.replaceAll('"', '""')}"` : text);
    const lines = [["id", "payee"], ...given.map(({ id, payee }) => [id, payee])].map((row) =>
      row.map(quoted).join(form),
    );
    return { given, isJson: false, text: title + lines.join(end) };
  });
fuzz("an export gives back its rows", 300, [exported, places], async ({ given, text, isJson }, at) => {
  expect(await rowsIn(text, at, isJson)).toEqual(given);
});

const brokenExport = damaged(
  exported.map(({ text }) => text),
  [...AWKWARD, ..."{}[],;#"],
);
fuzz("a damaged export is read or refused", 300, [brokenExport, places], async (text, at) => {
  const read = await unlessRefused(GatelatchError, () => rowsIn(text, at, /^[{[]/.test(text)));
  for (const row of read ?? []) expect(row).toBeTypeOf("object");
});

const MONEY = ["en-US", "en-IN", "de-DE", "de-CH", "fr-FR", "sv-SE", "nl-NL", "pt-BR"].flatMap((locale) =>
  ["standard", "accounting"].flatMap((currencySign) =>
    ["USD", "EUR"].map((currency) => new Intl.NumberFormat(locale, { style: "currency", currency, currencySign })),
  ),
);
fuzz("an amount is read as any country prints it", 500, [one(...MONEY), fc.integer()], (format, cents) => {
  expect(readingsOf(format.format(cents / 100)), format.format(cents / 100)).toEqual([String(cents / 100)]);
});

const CLOCKS = ["en-US", "en-GB", "de-DE", "sv-SE", "fr-FR"].map(
  (locale) => (date) => date.toLocaleString(locale, { timeZone: "UTC" }),
);
const clock = one(
  ...CLOCKS,
  (date) => date.toISOString(),
  (date) => date.toUTCString(),
);
fuzz("a time is read as any country prints it", 300, [clock, fc.integer({ min: 1e9, max: 2e9 })], (print, seconds) => {
  expect(momentsOf(print(new Date(seconds * 1000))).map(({ at }) => at)).toContain(seconds * 1000);
});
