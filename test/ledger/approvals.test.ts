import { createHash } from "node:crypto";
import fs from "node:fs";
import canonicalize from "canonicalize";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseJson } from "../../src/base/json/parse.ts";
import { explain } from "../../src/gate/explain.ts";
import { MAX_PENDING } from "../../src/ledger/requests.ts";
import { createGate, MINUTE } from "../support/gate.ts";
import { codesOf, until } from "../support/site.ts";

const TOOLS = { tools: { send: "ask", post: "ask", read: "allow" } };
const HELD = { ...TOOLS, approvals: { wait: "50s" } };

describe("an approval", () => {
  test("admits the identical call once, and is recorded", async () => {
    const { decide, send, operator, records } = await createGate(TOOLS);
    const { request, ...decision } = await decide("send", { a: 1, b: 2 });
    expect(decision).toMatchObject({ verdict: "ask", retry: "after_approval" });
    expect((await decide("send", parseJson('{"b":2.0,"a":1}'))).request).toBe(request);
    await operator.approve(request);
    expect(await Promise.all([1, 2].map(() => send("send", { a: 1, b: 2 })))).toEqual(["allow", "needs_human"]);
    expect(await records({ verdict: "allow" })).toMatchObject([{ request, approvedBy: "olive" }]);
    await expect(operator.approve(request)).rejects.toThrow("is already spent");
  });

  test("has the documented fingerprint", async () => {
    const { decide, operator } = await createGate(TOOLS);
    const { request } = await decide("send", { z: 1, a: "é" });
    const call = canonicalize({ run: (await operator.status())[0].id, tool: "send", args: { a: "é", z: 1 } });
    await expect(operator.approve(request, { fingerprint: "0" })).rejects.toThrow("not the call that you were shown");
    await operator.approve(request, { fingerprint: createHash("sha256").update(call).digest("hex") });
    expect(await operator.pending()).toEqual([]);
  });

  test("covers no other number, secret, tool, server, folder, roots, context or run", async () => {
    const { decide, send, operator, join } = await createGate(TOOLS);
    const args = (id = "9007199254740993", password = "one") => ({ id: parseJson(id), password });
    await operator.approve((await decide("send", args())).request);
    const others = [
      send("send", args("9007199254740992")),
      send("send", args(undefined, "two")),
      send("post", args()),
      ...[{ server: "b" }, { cwd: "/b" }, { roots: ["/b"] }, { context: 1 }].map((rest) => send("send", args(), rest)),
      (await join("child", { parent: "main" })).send("send", args()),
      (await join("main", { upstream: { identity: "other", named: false } })).send("send", args()),
    ];
    expect(await Promise.all(others)).toEqual(Array(9).fill("needs_human"));
    expect(await send("send", args())).toBe("allow");
  });

  test.each([
    [15 * MINUTE - 1, "allow"],
    [15 * MINUTE, "needs_human"],
  ])("after %i ms gives %s", async (age, result) => {
    const { decide, send, operator, pass } = await createGate(TOOLS);
    await operator.approve((await decide("send")).request);
    pass(age);
    expect(await send("send")).toBe(result);
  });

  test("cannot be given late or twice, and can be taken back", async () => {
    const { decide, send, operator, pass } = await createGate(TOOLS);
    const late = (await decide("send")).request;
    pass(15 * MINUTE);
    expect(await operator.pending()).toEqual([]);
    await expect(operator.approve(late)).rejects.toThrow("has expired");
    const { request } = await decide("send");
    await operator.approve(request);
    await expect(operator.approve(request)).rejects.toThrow("is already approved");
    expect(await operator.revoke(request)).toBe("approved");
    expect(await send("send")).toBe("needs_human");
  });

  test("overrides no denial and no new question, and a denial does not use it up", async () => {
    const { decide, send, operator, edit } = await createGate(TOOLS);
    await operator.approve((await decide("send")).request);
    edit({ tools: { send: "deny" } });
    expect(await send("send")).toBe("purpose_exceeded");
    edit(TOOLS);
    expect(await send("send")).toBe("allow");
    await operator.approve((await decide("send")).request);
    edit({ tools: { send: { action: "ask", rules: [{ when: "true", action: "ask" }] } } });
    expect(await send("send")).toBe("needs_human needs_human");
  });

  test("is synced when it is given and when it is spent, as are a spend, a pause and a kill; a plain call is not", async () => {
    const tools = { ...TOOLS.tools, pay: { action: "allow", spend: { cap: "1" } } };
    const { decide, send, operator } = await createGate({ tools, budgets: { cap: { limit: 5, per: "day" } } });
    const { request } = await decide("send");
    const sync = vi.spyOn(fs, "fdatasyncSync");
    onTestFinished(() => sync.mockRestore());
    const counts = [];
    for (const act of [
      () => send("read"),
      () => operator.approve(request),
      () => send("send"),
      () => send("pay"),
      () => operator.pause("main"),
      () => operator.kill("main"),
    ]) {
      await act();
      counts.push(sync.mock.calls.length);
    }
    expect(counts).toEqual([0, 1, 2, 3, 4, 5]);
  });

  test("that one of a host's hooks has spent lets each other hook pass that very call once", async () => {
    const { gate, decide, operator } = await createGate(TOOLS);
    const seenBy = async (witness, args = {}, call = "first") =>
      (await gate.admit({ tool: "send", args }, { echo: { witness, call } })).decision.verdict;
    await operator.approve((await decide("send")).request);
    expect([await seenBy("a"), await seenBy("a")]).toEqual(["allow", "ask"]);
    expect([await seenBy("b", { more: 1 }), await seenBy("b", {}, "second")]).toEqual(["ask", "ask"]);
    await operator.pause("main");
    expect(await seenBy("b")).toBe("deny");
    await operator.resume("main");
    expect([await seenBy("b"), await seenBy("b")]).toEqual(["allow", "ask"]);
  });

  test("lets one continuation through, still checked", async () => {
    const { gate, decide, operator } = await createGate(TOOLS);
    const call = { tool: "send", args: {} };
    const retry = async (continuation, args = {}) =>
      (await gate.admit({ ...call, args }, { continuation })).decision.verdict;
    await operator.approve((await decide("send")).request);
    gate.report(await gate.admit(call), "input_required", "state");
    expect([await retry("other"), await retry("state", { more: 1 })]).toEqual(["ask", "ask"]);
    await operator.pause("main");
    expect(await retry("state")).toBe("deny");
    await operator.resume("main");
    expect([await retry("state"), await retry("state")]).toEqual(["allow", "ask"]);
  });
});

test("a rejection gives its reason, and that call does not ask again for a while", async () => {
  const { decide, send, operator, pass } = await createGate(TOOLS);
  const asked = await decide("send");
  expect(explain(asked)).toMatch(/Allow button is not approval/);
  expect(explain(asked)).not.toMatch(/gatelatch approve/);
  await operator.reject(asked.request, "Use the staging list");
  pass(15 * MINUTE - 1);
  expect(explain(await decide("send"))).toMatch(/rejected.*Use the staging list/);
  expect(await operator.pending()).toEqual([]);
  expect(await send("send", { other: 1 })).toBe("needs_human");
  pass(1);
  expect(await send("send")).toBe("needs_human");
});

test("a run has only so many requests waiting", async () => {
  const { decide } = await createGate(TOOLS);
  const decisions = await Promise.all(Array.from({ length: MAX_PENDING + 1 }, (_, n) => decide("send", { n })));
  expect(decisions.slice(-2)).toMatchObject([{ verdict: "ask" }, { verdict: "deny", retry: "later" }]);
});

describe("a held call", () => {
  test.each([
    ["approval", ({ operator }, id) => operator.approve(id), []],
    ["a grant", ({ operator }, id) => operator.approve(id, { duration: MINUTE }), []],
    ["rejection", ({ operator }, id) => operator.reject(id), ["rejected"]],
    ["kill", ({ operator }) => operator.kill("main"), ["killed"]],
    ["pause", ({ operator }) => operator.pauseAll(), ["paused"]],
    ["expiry", ({ pass }) => pass(15 * MINUTE), ["needs_human"]],
    ["a policy edit", ({ edit }) => edit({ tools: { send: "deny" } }), ["purpose_exceeded"]],
    ["closing", ({ gate }) => gate.close(), ["needs_human"]],
  ])("holds up no other, and is ended by %s", async (_, act, codes) => {
    const world = await createGate(HELD);
    let decision = null;
    void world.decide("send").then((given) => (decision = given));
    const { id } = await until(async () => (await world.operator.pending())[0]);
    expect([await world.send("read"), decision]).toEqual(["allow", null]);
    await act(world, id);
    expect(codesOf(await until(() => decision))).toEqual(codes);
  });

  test("that was cancelled or timed out leaves the approval to the retry", async () => {
    const { gate, send, operator } = await createGate(HELD);
    const call = { tool: "send", args: {} };
    expect((await gate.admit(call, { wait: 20 })).decision.verdict).toBe("ask");
    const cancel = new AbortController();
    const held = gate.admit(call, { signal: cancel.signal });
    await operator.approve((await operator.pending())[0].id);
    cancel.abort();
    expect((await held).decision.verdict).toBe("ask");
    expect(await send("send")).toBe("allow");
  });
});

describe("a grant", () => {
  const rules = ["args.n > 10", "args.n > 100"].map((when) => ({ when, action: "ask" }));
  const POLICY = { tools: { "move*": { action: "allow", rules } } };

  test("covers that run, server, tool and rule until it lapses", async () => {
    const { decide, send, operator, pass, join } = await createGate(POLICY);
    const { request } = await decide("move", { n: 11 });
    await operator.approve(request, { duration: 20 * MINUTE });
    expect((await operator.status("main"))[0].grants).toMatchObject([
      { id: request, tool: "move", scopes: ["rule:args.n > 10"] },
    ]);
    const others = [
      decide("move", { n: 101 }),
      decide("move_all", { n: 11 }),
      decide("move", { n: 11 }, { server: "b" }),
      (await join("child", { parent: "main" })).decide("move", { n: 11 }),
      (await join("main", { upstream: { identity: "other", named: false } })).decide("move", { n: 11 }),
    ];
    expect((await Promise.all(others)).map(({ verdict }) => verdict)).toEqual(Array(5).fill("ask"));
    pass(20 * MINUTE - 1);
    expect([await send("move", { n: 11 }), await send("move", { n: 50 })]).toEqual(["allow", "allow"]);
    pass(1);
    expect(await send("move", { n: 11 })).toBe("needs_human");
  });

  test("leaves nothing behind when it is revoked", async () => {
    const { decide, send, operator } = await createGate(POLICY);
    const { request } = await decide("move", { n: 11 });
    await operator.approve(request, { duration: MINUTE });
    expect(await operator.revoke(request)).toBe("grant");
    expect(await send("move", { n: 11 })).toBe("needs_human");
  });

  test("never covers a call that spends, even one that came to spend later", async () => {
    const { decide, operator, edit } = await createGate(TOOLS);
    await operator.approve((await decide("send")).request, { duration: MINUTE });
    edit({ tools: { send: { action: "ask", spend: { calls: 1 } } }, budgets: { calls: { limit: 9, per: "run" } } });
    await expect(operator.approve((await decide("send")).request, { duration: MINUTE })).rejects.toThrow(
      "spends from a budget",
    );
    expect(await operator.pending()).toMatchObject([{ grantable: false }]);
  });
});
