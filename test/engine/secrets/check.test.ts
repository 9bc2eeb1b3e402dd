import fc from "fast-check";
import { expect, test } from "vitest";
import { ExactNumber } from "../../../src/base/json/value.ts";
import { listFields } from "../../../src/engine/fields.ts";
import { inspect } from "../../../src/engine/inspect.ts";
import { findSensitiveFields } from "../../../src/engine/secrets/arguments.ts";
import { maskArguments, maskedValues } from "../../../src/engine/secrets/mask.ts";
import { policyOf } from "../../support/policy.ts";
import { armour, madeUp } from "./made-up.ts";

const TOKEN = madeUp("ghp_<36>");
const RANDOM = madeUp("<32>", 2);
const MARKER = "[gatelatch:masked github-token]";
const NO_ROLES = new Map();

async function judge(args, tool = {}) {
  const policy = await policyOf({ tools: { post: { action: "allow", ...tool } } });
  const inspection = inspect(policy, { tool: "post", args });
  const findings = inspection.judge({}).findings.filter(({ code }) => code === "inline_secret");
  return { findings, holdsSecret: inspection.holdsSecret, masked: maskArguments(args, inspection.tool.roles) };
}

test.each([
  [{ a: [{ b: ["x", `use ${TOKEN}`] }] }, "args.a[0].b[1]", "github-token"],
  [{ a: { [TOKEN]: 1 } }, `args.a.${MARKER}`, "github-token"],
  [{ api_key: RANDOM }, "args.api_key", "named-secret"],
  [{ password: RANDOM }, "args.password", "password"],
  [{ headers: { Authorization: `Bearer ${RANDOM}` } }, "args.headers.Authorization", "bearer-token"],
  [{ headers: [{ name: "X-Api-Key", value: RANDOM }] }, "args.headers[0].value", "named-secret"],
  [{ headers: [["authorization", `Basic ${btoa(`a:${RANDOM}`)}`]] }, "args.headers[0][1]", "basic-credentials"],
  [{ argv: ["deploy", "--token", RANDOM] }, "args.argv[2]", "named-secret"],
  [{ lines: [armour("BEGIN", "PRIVATE KEY"), RANDOM + RANDOM] }, "args.lines[1]", "private-key"],
])("%j is refused, by field and detector", async (args, field, detector) => {
  const { findings, holdsSecret, masked } = await judge(args);
  expect(findings).toMatchObject([{ action: "deny", field, message: expect.stringContaining(detector) }]);
  expect(holdsSecret).toBe(true);
  for (const secret of [TOKEN, RANDOM]) expect(JSON.stringify([findings, masked])).not.toContain(secret);
});

test.each([
  { password: "hunter2" },
  { password: "Tr@v3lB00ks2023" },
  { passphrase: "correct horse battery staple" },
  { newPassword: 123456 },
  { pin: 1234 },
  { card_number: new ExactNumber("4000000000000000006") },
  { access_token: "secure_access_token_987654321" },
  { token: madeUp("<h8>-<h4>-<h4>-<h4>-<h12>") },
  { pageToken: madeUp("eyJ<33>.eyJ<60>.<43>") },
  { cookie: `a=1; sid=${RANDOM}` },
])("%o is allowed and masked", async (args) => {
  const { findings, holdsSecret, masked } = await judge(args);
  expect([findings, holdsSecret]).toEqual([[], true]);
  expect(Object.values(masked)).toEqual([expect.stringMatching(/^\[gatelatch:masked [a-z-]+\]$/)]);
});

test.each([
  {
    next_page_token: RANDOM,
    pageToken: RANDOM,
    cursor: RANDOM,
    idempotency_key: RANDOM,
    key: RANDOM,
    ClientToken: RANDOM,
  },
  { max_tokens: 50, keyword: "steak", passengers: 2, pin: 13, has_password: "yes", password: true },
  { token: "USDC", toToken: RANDOM, payment_method_id: madeUp("pm_<24>") },
  { name: "password", value: "1000000" },
  { fields: ["password", "email"] },
  { secret: "Line one.\nLine two." },
  { secret: { command: "touch marker" } },
])("%j is left as it is", async (args) => {
  expect(await judge(args)).toEqual({ findings: [], holdsSecret: false, masked: args });
});

test("a command stays visible whatever its field is called", async () => {
  const args = { password: "touch marker" };
  expect(maskArguments(args, new Map([["password", "shell"]]))).toEqual(args);
});

test("only the role `secret` excuses a secret, and it is masked whole", async () => {
  expect((await judge({ a: TOKEN }, { roles: { a: "any" } })).findings).toHaveLength(1);
  expect(await judge({ a: { b: [TOKEN, "plain words", 7] } }, { roles: { a: "secret" } })).toEqual({
    findings: [],
    holdsSecret: true,
    masked: { a: { b: Array(3).fill("[gatelatch:masked secret]") } },
  });
});

test("`ask` asks with no scope, and `off` only masks", async () => {
  const [finding] = (await judge({ a: TOKEN }, { secrets: "ask" })).findings;
  expect(finding.action).toBe("ask");
  expect(finding.scope).toBeUndefined();
  expect(await judge({ a: TOKEN }, { secrets: "off" })).toEqual({
    findings: [],
    holdsSecret: true,
    masked: { a: MARKER },
  });
});

test("masked keys never merge", () => {
  const args = { [TOKEN]: 1, [madeUp("ghp_<36>", 3)]: 2, [MARKER]: 3 };
  expect(maskArguments(args, NO_ROLES)).toEqual({ [`${MARKER} (2)`]: 1, [`${MARKER} (3)`]: 2, [MARKER]: 3 });
});

test("the copy keeps `__proto__` and exact numbers, and the original is untouched", () => {
  const id = new ExactNumber("9007199254740993");
  const args = { ...JSON.parse(`{"__proto__":{"a":"${TOKEN}"}}`), id };
  expect(Object.entries(maskArguments(args, NO_ROLES))).toEqual([
    ["__proto__", { a: MARKER }],
    ["id", id],
  ]);
  expect(Object.values(args)[0]).toEqual({ a: TOKEN });
});

test("maskedValues lists what is removed, longest first", () => {
  expect(maskedValues({ password: 1234, a: `x ${TOKEN}`, [TOKEN]: null }, NO_ROLES)).toEqual([TOKEN, "1234"]);
});

test("masking changes the arguments exactly when something is found", () => {
  const key = fc.oneof(fc.string(), fc.constantFrom("password", "token", "name", "value", TOKEN));
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(TOKEN, RANDOM, "password", "pwd=hunter2"));
  fc.assert(
    fc.property(fc.dictionary(key, value), (args) => {
      const changed = JSON.stringify(maskArguments(args, NO_ROLES)) !== JSON.stringify(args);
      expect(changed).toBe(findSensitiveFields(listFields(args, NO_ROLES)).length > 0);
    }),
    { seed: 1, numRuns: 300 },
  );
});

async function findingsOf(args, tool, settings = {}) {
  const policy = await policyOf({ tools: { post: { action: "allow", ...tool } }, ...settings });
  return inspect(policy, { tool: "post", args }).judge({}).findings;
}

test.each([
  ["one text", () => ({ text: `${"key= ".repeat(100_001)}${TOKEN}` })],
  ["many texts", () => ({ lines: Array(1001).fill("key= ".repeat(100)) })],
  ["many fields", () => ({ pin: Array(100_001).fill("") })],
  ["a header's cookies", () => ({ text: `Cookie: ${"a=b; ".repeat(100_001)}` })],
  ["a list of tokens", () => ({ text: `${TOKEN} `.repeat(100_001) })],
  ["a key", () => ({ ["key= ".repeat(100_001)]: 1 })],
])("too many secret-like names in %s are refused and masked, whatever `secrets` says", async (_, make) => {
  expect(await findingsOf(make(), { secrets: "off" })).toMatchObject([{ action: "deny", code: "argument_invalid" }]);
  const masked = JSON.stringify(maskArguments(make(), NO_ROLES));
  expect([masked.includes("[gatelatch:masked unscanned]"), masked.includes(TOKEN)]).toEqual([true, false]);
});

test("a call at that limit passes", async () => {
  expect(await findingsOf({ text: "key= ".repeat(100_000) }, {})).toEqual([]);
});

test("a detector's setting covers that detector alone, and its finds stay masked", async () => {
  const tool = { detectors: { "github-token": "off", "named-secret": "ask" } };
  const actions = async (args, given = tool) => (await judge(args, given)).findings.map(({ action }) => action);
  const npm = madeUp("npm_<36>");
  expect(await judge({ text: TOKEN }, tool)).toMatchObject({ findings: [], masked: { text: MARKER } });
  expect(await actions({ api_key: RANDOM })).toEqual(["ask"]);
  expect(await actions({ text: `api_key=${RANDOM} ${npm}` })).toEqual(["deny", "ask"]);
  expect(await actions({ api_key: `${TOKEN},${npm}` })).toEqual(["deny"]);
  expect(await actions({ a: TOKEN, b: npm }, { secrets: "off", detectors: { "npm-token": "deny" } })).toEqual(["deny"]);
  await expect(judge({}, { detectors: { github_token: "off" } })).rejects.toThrow("Did you mean `github-token`?");
});

test.each(["Zq7", "a", "z-q7", "HunterTwo"])(
  "the secret %j is scrubbed from what other messages quote",
  async (pin) => {
    const args = { pin, url: `http://${pin}.example.com/` };
    const findings = await findingsOf(args, { roles: { pin: "secret" } }, { network: { allow: [] } });
    const { message } = findings.find(({ code }) => code === "host_not_allowed");
    expect(message).toMatch(/^`\[gatelatch:masked\]\.example\.com:80` is not under .* Use a host/);
  },
);

test("the masked copy of a call that is past the limit ends where the reading did", () => {
  const masked = maskArguments({ list: Array(150_000).fill({ password: "a" }), last: TOKEN }, NO_ROLES);
  expect(Object.keys(masked)).toEqual(["list"]);
  expect(masked.list.slice(100_000)).toEqual([{ password: "[gatelatch:masked unscanned]" }]);
});
