import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { inspect as show } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { inspect } from "../../../src/engine/inspect.ts";
import { maskResult, maskResultJson } from "../../../src/engine/secrets/results.ts";
import { formats } from "../../../src/policy/token-formats.ts";
import { policyOf } from "../../support/policy.ts";
import { armour, madeUp } from "./made-up.ts";

const TOKEN = madeUp("ghp_<36>");
const RANDOM = madeUp("<32>", 2);
const marker = (detector) => `[gatelatch:masked ${detector}]`;
const MARKER = marker("github-token");
const KEY_LINES = [armour("BEGIN", "PRIVATE KEY"), madeUp("<64>", 3), madeUp("<64>", 4), armour("END", "PRIVATE KEY")];

/** The masked value, which must be the same by either route. */
function mask(value, unmasked: string[] = []) {
  const masked = maskResult(value, unmasked);
  const text = maskResultJson(JSON.stringify(value), unmasked);
  expect(text).toBe(masked === value ? undefined : JSON.stringify(masked));
  return masked;
}

test.each([
  [`use ${TOKEN}.`, `use ${MARKER}.`],
  [{ api_key: RANDOM }, { api_key: marker("named-secret") }],
  [{ secrets: [RANDOM, "none"] }, { secrets: [marker("named-secret"), "none"] }],
  [{ Authorization: `Bearer ${RANDOM}` }, { Authorization: `Bearer ${marker("bearer-token")}` }],
  [
    { Name: "DB_PASSWORD", Type: "String", Value: RANDOM },
    { Name: "DB_PASSWORD", Type: "String", Value: marker("password") },
  ],
  [[["x-api-key", RANDOM]], [["x-api-key", marker("named-secret")]]],
  [KEY_LINES, [KEY_LINES[0], marker("private-key"), marker("private-key"), KEY_LINES[3]]],
  [KEY_LINES.join("\n"), [KEY_LINES[0], marker("private-key"), KEY_LINES[3]].join("\n")],
  [
    { [TOKEN]: 1, [madeUp("ghp_<36>", 5)]: 2 },
    { [marker("github-token-1")]: 1, [marker("github-token-2")]: 2 },
  ],
])("result %# loses its secret and nothing else, also as JSON in a text", (value, masked) => {
  expect(mask(value)).toEqual(masked);
  expect(mask({ text: JSON.stringify({ value }, null, 2) })).toEqual({
    text: JSON.stringify({ value: masked }, null, 2),
  });
});

test("JSON text keeps its spacing, numbers, repeated keys and escapes, and no escape hides a secret", () => {
  const escaped = `\\u0067${TOKEN.slice(1, 9)}\\u00${TOKEN.charCodeAt(9).toString(16)}${TOKEN.slice(10)}`;
  for (const padding of ["", "word ".repeat(200)]) {
    const line = (token, key) =>
      `{ "n" : 1.50e+400, "a":"${padding}\\ud83d\\ude42\\n${token}\\/", "a" :"${padding}SECRET_KEY=${key}"}\n`;
    const key = madeUp("<14>\\/<14>\\/<10>");
    expect(maskResultJson(line(escaped, key), [])).toBe(line(MARKER, marker("named-secret")));
  }
});

test("`unmasked` spares a field and all under it, wherever it stands, and no other", () => {
  const fields = (other) => ({ token: TOKEN, list: [{ token: { deep: [TOKEN] } }, other], other });
  const result = (other) => ({
    structured: fields(other),
    json: JSON.stringify(fields(other)),
    fenced: `Done:\n\`\`\`json\n{ "token": "${TOKEN}", "other": "${other}" }\n\`\`\``,
  });
  expect(mask(result(TOKEN), ["token"])).toEqual(result(MARKER));
});

test.each([
  ["a lock file", () => readFileSync("package-lock.json", "utf8")],
  ["this project's page on secrets", () => readFileSync("docs/secrets.md", "utf8")],
  ["source code", () => readFileSync("src/engine/secrets/assignments.ts", "utf8")],
  ["images", () => Array.from({ length: 200 }, (_, seed) => ({ data: madeUp(`<b${600 + seed * 8}>`, seed + 1) }))],
  ["paging", () => ({ nextPageToken: RANDOM, next_cursor: RANDOM, etag: RANDOM, sha: madeUp("<h40>") })],
  ["a signed cursor", () => ({ next_cursor: madeUp("eyJ<33>.eyJ<60>.<43>") })],
  ["placeholders", () => ({ password: "hunter2", api_key: "YOUR_API_KEY_GOES_HERE", env: "password=postgres" })],
])("%s comes back untouched", (_, make) => {
  const value = { result: make() };
  expect(mask(value)).toBe(value);
});

test("in a long text, which is searched without being decoded, the same secrets are found", () => {
  const secrets = [
    ...formats().map(([, , , hit]) => hit),
    "password\t=\t'x7Kq2Lm9pZs4j'",
    'api_key: "x7Kq2Lm9pZs4jW8vB"',
    "name: API_KEY\n\tvalue: <24>",
    "Authorization: Basic YTpiN1hxOQ==",
    "postgres://app:<9>@db.example.com/x",
    `curl ${"é \\\n".repeat(70)}-u me:x7Kq2Lm9pZs4j x`,
    "run\n--token x7Kq2Lm9pZs4jW8vB\n",
    KEY_LINES.join("\r\n"),
  ];
  const filler = fc.array(fc.constantFrom("word ", "\n", '"', "\\", "\\n", "é", "🙂", "\t", "key: a ", "-", "\x1b"), {
    minLength: 200,
    maxLength: 400,
  });
  const asAscii = (json) => json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  for (const [index, secret] of secrets.entries()) {
    const property = fc.property(filler, filler, (before, after) => {
      const value = { text: `${before.join("")}\n ${madeUp(secret, 7)}\n;${after.join("")}` };
      const masked = mask(value);
      expect(masked.text).toContain("[gatelatch:masked");
      expect(maskResultJson(asAscii(JSON.stringify(value)), [])).toBe(asAscii(JSON.stringify(masked)));
    });
    fc.assert(property, { seed: index, numRuns: 4 });
  }
});

test("a program's value is copied only along the way to a secret, and keeps its classes and cycles", () => {
  class Account {
    token = TOKEN;
    get size() {
      return this.token.length;
    }
  }
  const clean = { date: new Date(0), bytes: Buffer.from(TOKEN), stream: Readable.from([TOKEN]), big: 1n };
  const value = { clean, account: new Account(), url: new URL(`https://example.com/?q=${TOKEN}`), inner: {} };
  value.inner.outer = Object.freeze(value);
  const masked = maskResult(value, []);
  expect([value.account.token, masked.account.size]).toEqual([TOKEN, MARKER.length]);
  expect(masked.clean).toBe(clean);
  expect(masked.inner.outer).toBe(masked);
  expect(masked.url).toBe(`https://example.com/?q=${MARKER}`);
  const ring = { clean };
  ring.self = ring;
  expect(maskResult(ring, [])).toBe(ring);
});

test("an error keeps its class and code, and loses the secret from its message, stack and cause", () => {
  const error = Object.assign(new TypeError(`bad ${TOKEN}`, { cause: new Error(TOKEN) }), { code: 401 });
  const masked = maskResult(error, []);
  expect(masked).toBeInstanceOf(TypeError);
  expect(masked).toMatchObject({ message: `bad ${MARKER}`, code: 401 });
  expect(show(masked, { showHidden: true })).not.toContain(TOKEN);
  expect(error.message).toContain(TOKEN);
});

test("no depth of nesting lets a secret through", () => {
  let value: unknown = TOKEN;
  for (let level = 0; level < 12; level++) value = JSON.stringify([value]);
  expect(mask(value)).not.toContain(TOKEN);
  for (let level = 0; level < 50_000; level++) value = [value];
  expect(JSON.stringify(maskResult(value, []))).toContain(marker("unscanned"));
});

async function objections(args, tool = {}) {
  const policy = await policyOf({ secrets: "off", tools: { t: { action: "allow", ...tool } } });
  const { findings } = inspect(policy, { tool: "t", args }).judge({});
  return findings.filter(({ message }) => message.includes("real value's place")).map(({ action }) => action);
}
const SHELL = { roles: { command: "shell" } };

test.each([
  [{ content: `KEY=${MARKER}\n` }],
  [{ a: [{ [MARKER]: 1 }] }],
  [{ token: MARKER }, { roles: { token: "secret" } }],
  [{ note: `a?t=${encodeURIComponent(MARKER)}` }],
  [{ note: "a?t=%5Bgatelatch:masked%20jwt%5D" }],
  [{ query: `update t set key = '${MARKER}'` }],
  [{ header: MARKER }, { readonly: true }],
  [{ command: String.raw`sed -i 's/x/\[gatelatch:masked jwt\]/' a` }, SHELL],
  [{ command: `grep -v x a; echo '${MARKER}' >a` }, SHELL],
  [{ command: `rg x -r '${MARKER}' a >b` }, SHELL],
  [{ command: `grep "$(echo '${MARKER}' >a)" b` }, SHELL],
])("%j would pass a marker on, and is refused", async (args, tool) => {
  expect(await objections(args, tool)).toEqual(["deny"]);
});

test.each([
  [{ text: "It shows as `[gatelatch:masked …]` or [gatelatch:masked DETECTOR]." }],
  [{ pattern: MARKER }, { readonly: true }],
  [{ command: "grep -rn 'gatelatch:masked' docs | sort" }, SHELL],
  [{ command: `grep -rnF "${MARKER}" docs | head -5` }, SHELL],
])("%j only mentions a marker", async (args, tool) => {
  expect(await objections(args, tool)).toEqual([]);
});
