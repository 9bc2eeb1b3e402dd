import { linkSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { currentFile } from "../../../src/gate/current-file.ts";
import { gatherDisk } from "../../../src/gate/disk.ts";
import { tableResolver } from "../../../src/gate/dns.ts";
import { Gatekeeper } from "../../../src/gate/gatekeeper.ts";
import { Inbox } from "../../../src/gate/inbox.ts";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { createSite } from "../../support/site.ts";

const PASSWORD = ["x7Kq2m", "Vr9Lp4"].join("");

async function setUp(policy = {}) {
  const site = createSite({ default: "ask", approvals: { wait: "0s" }, paths: { write: ["."] }, ...policy });
  const keeper = await Gatekeeper.open({
    home: site.state,
    resolver: tableResolver({ "example.com": ["93.184.215.14"] }),
  });
  onTestFinished(() => keeper.close());
  const gate = await LocalGate.join(keeper, { run: "agent", policy: { path: site.policy } });
  const ask = async (args, options) => (await gate.admit({ tool: "write_file", args }, options)).decision.request;
  const at = (name) => join(site.workspace, name);
  return { site, keeper, ask, at, inbox: new Inbox(keeper.ledger) };
}

test("a request keeps its real paths, addresses and charges", async () => {
  const { ask, at, inbox } = await setUp({
    tools: { write_file: { action: "ask", spend: { daily: "args.n" } } },
    budgets: { daily: { limit: 10, per: "day" } },
  });
  mkdirSync(at("real"));
  symlinkSync("real", at("link"));
  expect(await inbox.request(await ask({ path: at("link/a"), url: "https://EXAMPLE.com/", n: 2.5 }))).toMatchObject({
    paths: [{ given: at("link/a"), real: [at("real/a")], write: true, exists: false }],
    hosts: [{ name: "example.com", addresses: ["93.184.215.14"] }],
    charges: [{ budget: "daily", amount: "2.5", limit: "10", per: "day", left: "10" }],
    scopes: undefined,
  });
});

test("a secret reaches the page through no path, and not as the file that it replaces", async () => {
  const { keeper, ask, at, inbox } = await setUp({
    tools: { write_file: { action: "ask", roles: { content: "secret" } } },
  });
  const token = `ghp_${"a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"}`;
  const { paths } = await inbox.request(await ask({ path: at(`${PASSWORD}.txt`), content: PASSWORD }));
  expect(paths).toBeUndefined();
  writeFileSync(at("key"), "old-value");
  expect(await currentFile(keeper, await ask({ path: at("key"), content: token }))).toMatchObject({
    state: "withheld",
  });
});

test("the current file is given masked, or as absent", async () => {
  const { keeper, ask, at } = await setUp();
  const id = await ask({ path: at("a") });
  expect(await currentFile(keeper, id)).toEqual({ state: "absent" });
  writeFileSync(at("a"), `postgres://app:${PASSWORD}@example.com/\n`);
  expect(await currentFile(keeper, id)).toEqual({
    state: "text",
    text: expect.stringMatching(/^postgres:\/\/app:\[gatelatch:masked/),
  });
});

test.each([
  ["a link to a credential", ({ at }) => symlinkSync(at(".env"), at("d/a"))],
  ["a second name of a credential", ({ at }) => linkSync(at(".env"), at("d/a"))],
  ["a folder", ({ at }) => mkdirSync(at("d/a"))],
  ["binary", ({ at }) => writeFileSync(at("d/a"), Buffer.of(0xff, 0))],
  ["large", ({ at }) => writeFileSync(at("d/a"), "x".repeat(600_000))],
  [
    "outside the workspace",
    ({ at, site }) => {
      writeFileSync(join(site.env.HOME, "a"), "private");
      rmSync(at("d"), { recursive: true });
      symlinkSync(site.env.HOME, at("d"));
    },
  ],
  [
    "denied by the policy",
    ({ at, site }) => {
      writeFileSync(at("d/a"), "private");
      site.setPolicy({ paths: { deny: ["d/a"] } });
    },
  ],
])("a file that has since become %s is withheld", async (_, change) => {
  const scene = await setUp();
  writeFileSync(scene.at(".env"), "private");
  mkdirSync(scene.at("d"));
  const id = await scene.ask({ path: scene.at("d/a") });
  change(scene);
  expect(await currentFile(scene.keeper, id)).toMatchObject({ state: "withheld" });
});

test("a path that a sidecar's caller resolved is not opened here", async () => {
  const { site, keeper, ask, at } = await setUp();
  writeFileSync(at("a"), "this machine's");
  const id = await ask({ path: at("a") }, { readDisk: (needs) => gatherDisk(needs, { stateFolder: site.state }) });
  expect(await currentFile(keeper, id)).toMatchObject({ state: "withheld" });
});
