import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LivePolicy } from "../../src/gate/live-policy.ts";
import { madeUp } from "../engine/secrets/made-up.ts";
import { createGate } from "../support/gate.ts";
import { codesOf, createSite, until } from "../support/site.ts";

describe("a policy", () => {
  test("edited at once, to the same size and with the same time, applies from the next call", async () => {
    const { send, edit, site, records } = await createGate();
    for (let n = 0; n < 10; n++) {
      for (const [name, result] of [
        ["aaa", "allow"],
        ["bbb", "purpose_exceeded"],
      ]) {
        edit({ tools: { [name]: "allow" }, run: { halt: "off" } });
        fs.utimesSync(site.policy, 1000, 1000);
        expect(await send("aaa")).toBe(result);
      }
    }
    expect(new Set((await records({ kind: "decision" })).map(({ policy }) => policy)).size).toBe(2);
  });

  test("that breaks or vanishes denies everything, says where, and halts nothing", async () => {
    const policy = { tools: { read: "allow" }, run: { halt: { denials: 1 } } };
    const { send, decide, edit, site } = await createGate(policy);
    edit("version: 1\ntools:\n  read: alow\n");
    expect(await decide("read")).toMatchObject({
      verdict: "deny",
      violations: [{ code: "policy_invalid", rule: "gatelatch.yaml:3", message: expect.stringMatching("allow") }],
    });
    fs.rmSync(site.policy);
    expect(await send("read")).toBe("policy_invalid");
    edit(policy);
    expect(await send("read")).toBe("allow");
  });

  test("is cached only for as long as every file is the same, and a damaged cache is ignored", async () => {
    const site = createSite({
      extends: ["./base.yaml", "filesystem", "github", "playwright", "memory"],
      tools: { login: { roles: { token: "secret" } } },
    });
    const setBase = (read) => site.setPolicy({ tools: { read } }, join(site.workspace, "base.yaml"));
    const load = async () => {
      const { policy, hash } = await new LivePolicy({ path: site.policy }, site.state).good();
      return [policy.toolRule(undefined, "read").action.value, hash];
    };
    setBase("allow");
    const first = await load();
    const cache = join(site.state, "cache", fs.readdirSync(join(site.state, "cache"))[0]);
    const { ino } = fs.statSync(cache);
    expect([await load(), fs.statSync(cache).ino]).toEqual([first, ino]);
    fs.truncateSync(cache, 100);
    expect(await load()).toEqual(first);
    setBase("deny");
    expect((await load())[0]).toBe("deny");
    fs.rmSync(join(site.workspace, "base.yaml"));
    await expect(load()).rejects.toThrow("base.yaml");
  });

  test("tells listeners when it changes", async () => {
    const { gate, edit } = await createGate();
    let offered = false;
    gate.onChange(async () => ([offered] = await gate.offers(undefined, ["read"])));
    edit({ tools: { read: "allow" } });
    expect(await until(() => offered)).toBe(true);
  });
});

test("observe mode records what it would have done, and still guards the run and the gate", async () => {
  const { send, records, operator, site } = await createGate({
    mode: "observe",
    tools: { send: "ask", pay: { action: "allow", spend: { cap: 2 } } },
    budgets: { cap: { limit: 1, per: "run" } },
  });
  expect([await send("drop"), await send("send"), await send("pay")]).toEqual(["allow", "allow", "allow"]);
  expect((await records({ kind: "decision" })).map((record) => [record.observed, ...codesOf(record)])).toEqual([
    ["deny", "purpose_exceeded"],
    ["ask", "needs_human"],
    ["deny", "budget_exceeded"],
  ]);
  expect(await operator.pending()).toEqual([]);
  expect(await send("write", { path: join(site.state, "ledger.db") })).toMatch("gate_protected");
  await operator.kill("main");
  expect(await send("pay")).toMatch("killed");
});

test("a call that cannot be judged is refused and recorded", async () => {
  const { send, records } = await createGate({ tools: { "*": "allow" } });
  const endless = {};
  endless.self = endless;
  for (const call of [["read", endless], [""], ["read "], ["re\u200bad"], ["r".repeat(513)]])
    expect(await send(...call)).toBe("bad_request");
  expect(await send("r".repeat(512))).toBe("allow");
  expect(await records({ code: "bad_request" })).toHaveLength(5);
});

describe("a name is looked up", () => {
  const HOSTS = { "a.example.com": ["93.184.215.14"], "b.example.com": ["10.0.0.1"] };
  const POLICY = { tools: { fetch: "allow" } };
  const [a, b] = Object.keys(HOSTS).map((host) => ({ url: `https://${host}/` }));

  test("once for a call that may pass, however many policies judge it", async () => {
    const { join, lookedUp } = await createGate(POLICY, HOSTS);
    const child = await join("child", { parent: "main", policy: POLICY });
    expect([await child.send("fetch", a), await child.send("fetch", b)]).toEqual(["allow", "address_not_public"]);
    expect(lookedUp).toEqual(Object.keys(HOSTS));
  });

  test.each([
    ["a denied tool", ({ edit }) => edit({})],
    ["a denied host", ({ edit }) => edit({ ...POLICY, network: { deny: ["a.example.com"] } })],
    ["an unlisted host", ({ edit }) => edit({ ...POLICY, network: { allow: ["b.example.com"] } })],
    ["a broken policy", ({ edit }) => edit("[")],
    ["a clip", ({ operator }) => operator.clip("main", "fetch")],
    ["a pause", ({ operator }) => operator.pauseAll()],
    ["a kill", ({ operator }) => operator.kill("main")],
  ])("never after %s, for a run or for its children", async (_, restrain) => {
    const world = await createGate(POLICY, HOSTS);
    const children = [
      await world.join("wide", { parent: "main", policy: POLICY }),
      await world.join("observing", { parent: "main", policy: { mode: "observe", ...POLICY } }),
    ];
    await restrain(world);
    for (const run of [world, ...children]) expect((await run.decide("fetch", a)).verdict).toBe("deny");
    expect(world.lookedUp).toEqual([]);
  });

  test.each(["deny", "ask"])("never if it holds a secret, under `secrets: %s`", async (secrets) => {
    const { decide, lookedUp } = await createGate({ ...POLICY, secrets }, HOSTS);
    expect((await decide("fetch", { url: madeUp("https://ghp_<36>.example.com/") })).verdict).toBe("deny");
    expect(lookedUp).toEqual([]);
  });
});
