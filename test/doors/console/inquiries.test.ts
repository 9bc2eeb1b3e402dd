import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startProxy } from "../../support/mcp.ts";
import { createSite } from "../../support/site.ts";
import { consoleClient, startConsole } from "./support.ts";

async function open(policy) {
  const site = createSite(policy);
  site.env.TMPDIR = join(site.root, "tmp");
  mkdirSync(site.env.TMPDIR);
  const proxy = startProxy(site);
  const [{ link }] = await Promise.all([startConsole(site), proxy.call("pay", { id: "a" })]);
  const client = await consoleClient(link).signIn();
  const upload = (name, input, file, token = client.token) =>
    fetch(`${client.origin}/console/api/${name}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: `${JSON.stringify(input)}\n${file}`,
    });
  return { site, client, upload };
}

test("an upload needs a session, is told what is wrong with it, and leaves no file behind", async () => {
  const { site, upload } = await open({ tools: { pay: "allow" } });
  expect((await upload("reconcile", {}, "id\na\n", "stale")).status).toBe(401);
  expect((await upload("reconcile", { path: site.policy }, "id\na\n")).status).toBe(400);
  const empty = await upload("reconcile", {}, "");
  expect(empty.status).toBe(400);
  expect((await empty.json()).error.message).toContain("The file is empty");
  const large = `id,note\na,${"x".repeat(200_000)}\nb,\n`;
  const result = await (await upload("reconcile", { tool: "pay", key: "id" }, large)).json();
  expect(result).toMatchObject({ ok: false, matched: 1, counts: { unadmitted: 1 } });
  expect(readdirSync(site.env.TMPDIR).filter((name) => name.startsWith("gatelatch-upload"))).toEqual([]);
});

test("only a run's own policy can be read or replayed, and its secrets are masked", async () => {
  const secret = `ghp_${"aB3dE6gH9".repeat(4)}`;
  const { site, client, upload } = await open(`version: 1\n# ${secret}\ntools: { pay: allow }\n`);
  const { text } = await client.ask("policy-text", { path: site.policy });
  expect(text).toMatch(/^version: 1\n# \[gatelatch:masked [^\]]+\]\ntools/);
  const path = site.setPolicy({}, join(site.workspace, "other.yaml"));
  for (const response of [await client.send("policy-text", { path }), await upload("replay", { path }, text)])
    expect((await response.json()).error.message).toBe("No run has that policy file.");
  const { groups } = await (await upload("replay", { path: site.policy }, text.replace("allow", "ask"))).json();
  expect(groups).toMatchObject([{ tool: "pay", before: "allow", after: "ask", count: 1 }]);
});
