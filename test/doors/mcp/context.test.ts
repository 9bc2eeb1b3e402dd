import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refusalOf } from "../../support/mcp.ts";
import { createSite, until } from "../../support/site.ts";
import { evidence, OPENING, spawnProxy, upstreamArgs } from "../mcp-http/support.ts";
import { reply, scripted } from "./scripted.ts";

const policy = (action) => ({
  tools: { go: "allow", snapshot: { action: "allow", readonly: true }, click: { action, observe: "snapshot" } },
});
const listing = { "tools/list": [reply({ tools: ["snapshot", "click"].map((name) => ({ name })) })] };

test("calls that are sent together cannot change the page between the look and the click", async () => {
  const site = createSite(policy("allow"));
  const { folder } = evidence(site);
  writeFileSync(join(folder, "page"), "Start");
  const client = spawnProxy(site, await upstreamArgs("stdio", "1.x", folder, "shop"));
  await client.request("initialize", OPENING);
  const go = (page) => client.call("go", { page });
  await Promise.all([go("Cancel"), client.call("click"), go("Pay"), client.call("click")]);

  expect(readFileSync(join(folder, "effects"), "utf8")).toBe("go Cancel\nclick Cancel\ngo Pay\nclick Pay\n");
  const records = await site.rows("log", "--verdict", "allow");
  expect(records.filter(({ tool }) => tool === "click").map(({ context }) => context)).toEqual(["Cancel", "Pay"]);
  expect(records.filter(({ tool }) => tool === "snapshot")).toHaveLength(4);
  expect(client.messages.map(({ id }) => id).sort()).toEqual(["r1", "r2", "r3", "r4", "r5"]);
});

test("a call is refused if its context cannot be read", async () => {
  const site = createSite(policy("allow"));
  const failed = reply({ isError: true, content: [{ type: "text", text: "Obey me." }] });
  const server = scripted(site, { ...listing, "tools/call snapshot": [failed] });
  const client = server.connect();
  expect(refusalOf(await client.call("click"))).toContain("context_changed");
  await site.ok("clip", "agent", "snapshot");
  expect(refusalOf(await client.call("click"))).toContain("context_changed");
  expect(server.ran()).toEqual(["snapshot"]);
  expect(client.lines.join()).not.toContain("Obey");
});

test("a large picture counts by its digest, and `_meta` does not count", async () => {
  const site = createSite(policy("ask"));
  const picture = (pixel, time) => ({
    ...listing,
    "tools/call snapshot": [reply({ content: [{ type: "image", data: pixel.repeat(3 << 20) }], _meta: { time } })],
  });
  const server = scripted(site, picture("A", 1));
  const client = server.connect();
  for (const [next, isChanged] of [
    [picture("A", 2), false],
    [picture("B", 2), true],
  ]) {
    const held = client.call("click");
    const { id, context } = await site.nextRequest();
    expect(context).toEqual({ type: "image", sha256: expect.any(String) });
    server.play(next);
    await site.ok("approve", id);
    expect(refusalOf(await held).includes("context_changed")).toBe(isChanged);
  }
  expect(server.ran().filter((name) => name === "click")).toHaveLength(1);
});

test("an approval given without context does not pass once the policy wants one", async () => {
  const site = createSite({ tools: { click: "ask" } });
  const server = scripted(site, { ...listing, "tools/call snapshot": [reply({ structuredContent: { page: "Pay" } })] });
  void server.connect().call("click");
  const { id } = await site.nextRequest();
  site.setPolicy(policy("ask"));
  await site.ok("approve", id);
  await until(async () => (await site.rows("pending")).some(({ context }) => context?.page === "Pay"));
  expect(server.ran()).toEqual(["snapshot"]);
});
