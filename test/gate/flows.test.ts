import { describe, expect, test } from "vitest";
import { explain } from "../../src/gate/explain.ts";
import { LocalGate } from "../../src/gate/local-gate.ts";
import { lineageOf } from "../../src/ledger/standing.ts";
import { createGate, DAY, HOUR, MINUTE } from "../support/gate.ts";
import { markerServer, refusalOf, startProxy } from "../support/mcp.ts";
import { codesOf, createSite } from "../support/site.ts";

const labelled = (...labels) => ({ action: "allow", labels });
const TOOLS = {
  notes: labelled("private"),
  web: labelled("untrusted"),
  mail: labelled("outbound"),
  fetch: labelled("untrusted", "outbound"),
  upload: labelled("private", "outbound"),
  test: "allow",
  deploy: { action: "allow", after: ["test"] },
};
const POLICY = { tools: TOOLS };

const via = (gate, options) => async (tool, args) => {
  const { decision } = await gate.admit({ tool, args: args ?? {} }, options);
  return decision.verdict === "allow" ? "allow" : codesOf(decision).join(" ");
};

async function taint(send) {
  expect([await send("notes", { id: 7 }), await send("web")]).toEqual(["allow", "allow"]);
}

describe("an outbound call", () => {
  test("asks once both labels have been taken, and the request names the calls", async () => {
    const { send, operator, site } = await createGate(POLICY);
    expect([await send("notes", { id: 7 }), await send("mail"), await send("web")]).toEqual(Array(3).fill("allow"));
    expect([await send("mail"), await send("test")]).toEqual(["needs_human", "allow"]);
    const [request] = await operator.pending();
    expect(request.earlier).toMatchObject([
      { label: "private", tool: "notes", run: "main", seq: 2, gist: "7" },
      { label: "untrusted", tool: "web" },
    ]);
    expect(request.violations[0].message).toMatch(/`notes`.*`web`/);
    expect(await site.ok("pending")).toContain("private notes 7 (record 2 of main)");
    await operator.approve(request.id);
    expect([await send("mail"), await send("mail")]).toEqual(["allow", "needs_human"]);
  });

  test.each([
    [{ flows: "deny" }, "flow_blocked", undefined],
    [{ flows: "off" }, "allow", undefined],
    [{ flows: "deny", mode: "observe" }, "allow", "deny"],
  ])("under %j is %s", async (settings, said, observed) => {
    const { send, records } = await createGate({ ...POLICY, ...settings });
    await taint(send);
    expect(await send("mail")).toBe(said);
    expect((await records()).at(-1).observed).toBe(observed);
  });

  test("counts what it reads itself, and not what it brings back", async () => {
    const first = await createGate(POLICY);
    await first.send("notes");
    expect([await first.send("fetch"), await first.send("fetch")]).toEqual(["allow", "needs_human"]);
    const second = await createGate(POLICY);
    await second.send("web");
    expect(await second.send("upload")).toBe("needs_human");
  });

  test("cannot slip through beside the calls that label, and a refused call labels nothing", async () => {
    const { send } = await createGate({ tools: { ...TOOLS, vault: { action: "ask", labels: ["private"] } } });
    expect(await Promise.all([send("vault"), send("web"), send("mail"), send("notes"), send("mail")])).toEqual([
      ...["needs_human", "allow", "allow", "allow", "needs_human"],
    ]);
  });

  test.each([[{}], [{ duration: HOUR }]])("is not covered by an earlier approval %j", async (approval) => {
    const { send, decide, operator } = await createGate({
      tools: { ...TOOLS, mail: { action: "ask", labels: ["outbound"] } },
    });
    await operator.approve((await decide("mail")).request, approval);
    await taint(send);
    expect((await decide("mail")).verdict).toBe("ask");
  });

  test("can be granted, for that conversation alone", async () => {
    const { gate, operator } = await createGate(POLICY);
    const [first, second] = [via(gate, { conversation: "a" }), via(gate, { conversation: "b" })];
    await taint(first);
    expect([await first("mail"), await second("mail")]).toEqual(["needs_human", "allow"]);
    await operator.approve((await operator.pending())[0].id, { duration: HOUR });
    await taint(second);
    expect([await first("mail", { to: 1 }), await second("mail")]).toEqual(["allow", "needs_human"]);
  });
});

describe("a conversation", () => {
  test("has its own request for a call that another has sent too", async () => {
    const { gate, operator } = await createGate(POLICY);
    const [first, second] = [via(gate, { conversation: "a" }), via(gate, { conversation: "b" })];
    await Promise.all([taint(first), taint(second)]);
    await first("mail");
    const [{ id }] = await operator.pending();
    await second("mail");
    await operator.approve(id);
    expect([await second("mail"), await first("mail")]).toEqual(["needs_human", "allow"]);
  });

  test("joins a parent, its children and their siblings, and outlasts the parent's gate", async () => {
    const { gate, send, site } = await createGate(POLICY);
    const loose = site.setPolicy({ tools: { "*": "allow" }, flows: "off" }, `${site.policy}.loose.yaml`);
    const [reader, browser, sender] = [
      await gate.child("a"),
      await gate.child("b"),
      await gate.child("c", { path: loose }),
    ];
    await via(reader)("notes");
    await via(browser)("web");
    await Promise.all([reader.close(), browser.close()]);
    expect(await send("mail")).toBe("needs_human");
    await gate.close();
    expect(await via(sender, { wait: 0 })("mail")).toBe("needs_human");
    await sender.close();
  });

  test("lasts while any of a run's connections does, and leaves nothing behind", async () => {
    const { gate, send, join, keeper } = await createGate(POLICY);
    const [second, stranger] = [await join("main"), await join("other")];
    await taint(send);
    await gate.close();
    const third = await join("main");
    await second.gate.close();
    expect([await third.send("mail"), await stranger.send("mail")]).toEqual(["needs_human", "allow"]);
    await third.gate.reconnect();
    expect(await third.send("mail", { to: 1 })).toBe("allow");
    expect((await keeper.ledger.read((view) => view.list("conversation"))).some(({ sources }) => sources)).toBe(false);
  });

  /** A sidecar's gate for the run `main`, whose own connection has gone. */
  async function served() {
    const world = await createGate(POLICY);
    await world.gate.close();
    const lineage = await world.keeper.ledger.read((view) => lineageOf(view, world.gate.id));
    return { ...world, visitor: LocalGate.attend(world.keeper, lineage, {}) };
  }

  test("on another machine ends with its heartbeats, and is found again by one that was only cut off", async () => {
    const { visitor, pass } = await served();
    const far = { machine: "far", pid: 1, birth: "" };
    await visitor.sit("first", far);
    await taint(via(visitor, { connection: "first" }));
    pass(2 * MINUTE);
    await visitor.sit("second", far);
    expect(await via(visitor, { connection: "second" })("mail")).toBe("allow");
    expect(await via(visitor, { connection: "first" })("mail")).toBe("needs_human");
  });

  test("with no connection is the run's own, which hears of a child that has gone", async () => {
    const { visitor, join } = await served();
    expect(await via(visitor)("test")).toBe("allow");
    const child = await join("child", { parent: "main" });
    await taint(child.send);
    await child.gate.close();
    expect(await via(visitor)("mail")).toBe("needs_human");
  });

  test.each([[["--run", "agent"]], [["--host", "claude-desktop"]]])(
    "spans proxies with %j, and ends at kill -9",
    async (flags) => {
      const site = createSite({ ...POLICY, pins: "off", approvals: { wait: "0s" } });
      const start = async (name) => {
        const proxy = startProxy(site, { server: markerServer(site, { name }), flags: [...flags, "--server", name] });
        await proxy.sync();
        return proxy;
      };
      const [reader, sender] = await Promise.all([start("reader"), start("sender")]);
      await Promise.all([reader.call("notes"), reader.call("web")]);
      reader.child.kill("SIGKILL");
      await reader.exited;
      expect(refusalOf(await sender.call("mail"))).toEqual(["needs_human"]);
      expect(sender.server.effects()).toEqual([]);
      sender.child.kill("SIGKILL");
      await sender.exited;
      await (await start("sender")).call("mail");
      expect(sender.server.effects()).toHaveLength(1);
    },
  );
});

describe("after", () => {
  const run = async (gate, outcome, options) => {
    const admission = await gate.admit({ tool: "test", args: {} }, options);
    if (outcome) gate.report(admission, outcome);
  };

  test("is met only by a success, at once, and only in its conversation", async () => {
    const { gate, send } = await createGate(POLICY);
    for (const outcome of [undefined, "error", "cancelled", "lost", "not_sent", "input_required"]) {
      await run(gate, outcome);
      expect(await send("deploy")).toBe("rule_denied");
    }
    await run(gate, "ok");
    expect(await send("deploy")).toBe("allow");
    await gate.reconnect();
    expect(await send("deploy")).toBe("rule_denied");
  });

  test("asks, and says why, while the outcome cannot be seen", async () => {
    const { gate, send, decide, records } = await createGate(POLICY);
    await run(gate, undefined, { unreported: "call-1" });
    expect((await records()).at(-1).unreported).toBe(true);
    expect(await decide("deploy")).toMatchObject({
      verdict: "ask",
      violations: [{ message: expect.stringContaining("has not been told how it ended") }],
    });
    await gate.conclude("another call", "ok");
    await gate.conclude("call-1", "error");
    expect(await send("deploy")).toBe("rule_denied");
    await run(gate, "task");
    expect(await send("deploy")).toBe("needs_human");
    await run(gate, undefined, { unreported: "call-2" });
    await gate.conclude("call-2", "ok");
    expect(await send("deploy")).toBe("allow");
  });
});

test("a call that came too early is told to come again", async () => {
  const { decide } = await createGate(POLICY);
  expect(explain(await decide("deploy"))).toMatch(/Call that first\.\nSend this call again once/);
});

test("new conversations clear away those that ended, and never one that is still going on", async () => {
  const { gate, keeper, pass } = await createGate({ tools: { ...TOOLS, idle: "allow" } });
  const chat = (conversation) => via(gate, { conversation });
  const start = (count, prefix) =>
    Promise.all(Array.from({ length: count }, (_, index) => chat(`${prefix}${index}`)("notes")));
  const kept = (part) => keeper.ledger.read((view) => view.list("conversation").filter(part).length);
  const isOld = ({ sources }) => sources?.[0].seq <= 201;
  await start(200, "old");
  await taint(chat("lasting"));
  pass(60 * DAY);
  await chat("lasting")("idle");
  await start(500, "soon");
  expect(await kept(isOld)).toBe(200);
  pass(60 * DAY);
  await start(4000, "new");
  expect(await kept(isOld)).toBeLessThan(20);
  expect(await chat("lasting")("mail")).toBe("needs_human");
}, 60_000);
