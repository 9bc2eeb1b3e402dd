import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { madeUp } from "../../engine/secrets/made-up.ts";
import { failureOf, openSite } from "./support.ts";

const TOKEN = madeUp("ghp_<36>");

function hookUnder(site, parent) {
  const input = JSON.stringify({ session_id: "chat", cwd: site.workspace, tool_name: "note", tool_input: {} });
  return site.run(["hook", "claude", "--policy", site.policy], { input, env: { ...site.env, GATELATCH_RUN: parent } });
}

test.each([
  ["a schema", { action: "allow", args: { key: { const: TOKEN } } }, {}],
  ["a rule", { action: "allow", rules: [{ when: `args.key != "${TOKEN}"`, action: "deny" }] }, {}],
  ["a notifier's command", { action: "deny" }, { notify: { command: ["./notify.sh", `Bearer ${TOKEN}`] } }],
])("a policy object with a secret in %s binds its run, and the secret is kept nowhere", async (_, pay, more) => {
  const policy = { version: 1, tools: { note: "allow", pay }, ...more };
  const site = await openSite({ tools: { "*": "allow" } }, { policy });
  const child = await site.gate.child("helper", site.policy);
  await child.guard("note", site.mark)();
  const refusal = await failureOf(child.guard("pay", site.mark)({ key: "other" }));
  const elsewhere = await hookUnder(site, "billing");
  expect(site.marks()).toHaveLength(1);
  expect(elsewhere).toMatchObject({ code: 2, stderr: expect.stringContaining("because it holds a secret") });

  const shown = [
    refusal.message,
    JSON.stringify([await site.operator.status(), await site.operator.incident("billing")]),
  ];
  const files = readdirSync(site.state, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const kept = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
  expect([...shown, ...kept].filter((text) => text.includes(TOKEN.slice(4))).length).toBe(0);
});

test("a policy object that only names secrets binds children in other processes", async () => {
  const login = { action: "allow", args: { password: "secret", api_key: "text" } };
  const webhook = { url: { env: "GATELATCH_WEBHOOK_URL" }, secret: { file: "keys/webhook-2026.secret" } };
  const policy = { version: 1, secrets: "deny", tools: { note: "allow", login }, notify: { webhook } };
  const site = await openSite({ tools: { "*": "allow" } }, { policy });
  expect(await hookUnder(site, "billing")).toMatchObject({ code: 0 });
});
