import { describe, expect, test } from "vitest";
import { createGate, HOUR, MINUTE, SECOND } from "../support/gate.ts";
import { codesOf, until } from "../support/site.ts";

const tools = { read: "allow", list: "allow", send: "ask" };

describe("a lease", () => {
  const POLICY = { tools, run: { lease: "60s" } };

  test("is renewed by an allowed or waiting call, not by a refusal, and its end is final", async () => {
    const { send, pass, edit, join } = await createGate(POLICY);
    for (const [tool, result] of [
      ["read", "allow"],
      ["send", "needs_human"],
      ["read", "allow"],
      ["nope", "purpose_exceeded"],
    ]) {
      pass(MINUTE - 1);
      expect(await send(tool)).toBe(result);
    }
    pass(1);
    expect(await send("read")).toBe("lease_expired");
    pass(-HOUR);
    edit({ tools });
    expect(await (await join("main")).send("read")).toBe("lease_expired");
  });

  test("is absent by default, as is a deadline", async () => {
    const { send, pass } = await createGate({ tools });
    pass(10_000 * HOUR);
    expect(await send("read")).toBe("allow");
  });

  test("is not revived by a longer one, or by a pause and resume, that comes too late", async () => {
    const { send, pass, edit, operator } = await createGate(POLICY);
    pass(MINUTE);
    await operator.pauseAll();
    await operator.resumeAll();
    edit({ tools, run: { lease: "1h" } });
    expect(await send("read")).toBe("lease_expired");
  });

  test("waits during a pause, is kept by a busy child, and follows a clock that went back", async () => {
    const { send, pass, operator, join } = await createGate(POLICY);
    const child = await join("child", { parent: "main" });
    await operator.pause("main");
    pass(HOUR);
    await operator.resume("main");
    for (const step of [50 * SECOND, 50 * SECOND, -HOUR]) {
      pass(step);
      expect(await child.send("read")).toBe("allow");
    }
    pass(MINUTE);
    expect(await send("read")).toBe("lease_expired");
  });
});

describe("a deadline", () => {
  test("is extended by no call, edit, pause, reconnection or clock", async () => {
    const { send, pass, edit, join, operator } = await createGate({ tools, run: { deadline: "1h" } });
    await operator.pause("main");
    pass(HOUR - 1);
    await operator.resume("main");
    for (const run of [{ deadline: "9h" }, {}]) {
      edit({ tools, run });
      expect(await (await join("main")).send("read")).toBe("allow");
    }
    pass(1);
    expect(await send("read")).toBe("deadline_exceeded");
    pass(-HOUR);
    expect(await send("read")).toBe("deadline_exceeded");
  });

  test("can be brought forward, and stops work in flight, which a lease does not", async () => {
    const { gate, send, pass, edit } = await createGate({ tools, run: { deadline: "9h" } });
    edit({ tools, run: { deadline: "1h", lease: "1m" } });
    await send("read");
    pass(MINUTE);
    expect(await send("read")).toBe("lease_expired");
    const stop = await gate.watchForStop();
    expect(stop.aborted).toBe(false);
    pass(HOUR);
    expect(codesOf(await until(() => stop.reason))).toEqual(["deadline_exceeded"]);
  });
});

describe("the operator", () => {
  test("pauses and resumes one run, or all of them and new ones too", async () => {
    const { send, join, operator } = await createGate({ tools });
    const other = await join("other");
    await Promise.all([send("read"), other.send("read")]);
    await operator.pause("main");
    expect([await send("read"), await other.send("read")]).toEqual(["paused", "allow"]);
    await operator.pauseAll();
    expect([await other.send("read"), await (await join("new")).send("read")]).toEqual(["paused", "paused"]);
    expect(await operator.resume("other")).toMatch("Every run is paused");
    await operator.resumeAll();
    expect([await send("read"), await other.send("read")]).toEqual(["paused", "allow"]);
    await operator.resume("main");
    expect(await send("read")).toBe("allow");
  });

  test("clips one tool from a run and its descendants", async () => {
    const { send, join, operator } = await createGate({ tools });
    const child = await join("child", { parent: "main" });
    await operator.clip("main", "read");
    await operator.clip("child", "a/list");
    expect([await send("read"), await child.send("read"), await send("list", {}, { server: "a" })]).toEqual([
      "purpose_exceeded",
      "purpose_exceeded",
      "allow",
    ]);
    expect([
      await child.gate.offers("a", ["read", "list", "send", "nope"]),
      await child.gate.offers("b", ["list"]),
    ]).toEqual([[false, false, true, false], [true]]);
    await operator.unclip("main", "read");
    expect(await child.send("read")).toBe("allow");
    for (const tool of ["", "read*", "read "])
      await expect(operator.clip("main", tool)).rejects.toThrow("Name one tool");
  });

  test("kills for good: descendants, later children, approvals and reconnections too", async () => {
    const { send, decide, join, connect, operator } = await createGate({ tools });
    await join("child", { parent: "main" });
    const [grandchild, other] = [await join("grandchild", { parent: "child" }), await join("other")];
    const stop = await grandchild.gate.watchForStop();
    const { request } = await decide("send");
    await Promise.all([send("read"), grandchild.send("read")]);
    await operator.kill("main", "enough");
    const later = [await join("late", { parent: "main" }), await join("child", { via: await connect() })];
    for (const run of [{ send }, grandchild, ...later]) expect(await run.send("read")).toBe("killed");
    expect(await other.send("read")).toBe("allow");
    expect(codesOf(await until(() => stop.reason))).toEqual(["killed"]);
    await expect(operator.approve(request)).rejects.toThrow("There is no request");
    await expect(operator.resume("main")).rejects.toThrow("was killed (enough)");
  });

  test("restarts only a dead run, as a new one that has none of its approvals or children", async () => {
    const { send, decide, join, operator } = await createGate({ tools });
    await join("child", { parent: "main" });
    await operator.approve((await decide("send")).request);
    await expect(operator.restart("main")).rejects.toThrow("is not dead");
    await operator.kill("main");
    await expect(operator.restart("child")).rejects.toThrow("was killed");
    await operator.restart("main");
    const [next, child] = [await join("main"), await join("child", { parent: "main" })];
    expect([await send("read"), await child.send("read"), await next.send("read"), await next.send("send")]).toEqual([
      "killed",
      "killed",
      "allow",
      "needs_human",
    ]);
    await operator.restart("child");
    expect(await (await join("child")).send("read")).toBe("allow");
    expect((await operator.verify()).faults).toEqual([]);
  });
});

describe("a child", () => {
  test.each([
    ["a wider policy", { tools: { "*": "allow" } }],
    ["observe mode", { mode: "observe" }],
  ])("gains nothing by %s", async (_, policy) => {
    const { join } = await createGate({ tools });
    const { decide } = await join("child", { parent: "main", policy });
    const decisions = await Promise.all(["read", "send", "drop"].map((tool) => decide(tool)));
    expect(decisions.map(({ verdict }) => verdict)).toEqual(["allow", "ask", "deny"]);
  });

  test("narrows for itself alone, and cannot change parents", async () => {
    const { join, send } = await createGate({ tools });
    const child = await join("child", { parent: "main", policy: { tools: { read: "allow" } } });
    expect([await child.send("list"), await send("list")]).toEqual(["purpose_exceeded", "allow"]);
    await expect(join("main", { parent: "child" })).rejects.toThrow("is not a child");
    await expect(join("orphan", { parent: "nobody" })).rejects.toThrow("No run is named");
  });

  test("follows its parent's policy when that is edited, broken, or replaced by another", async () => {
    const { join, edit, connect } = await createGate({ tools });
    const child = await join("child", { parent: "main", via: await connect(), policy: { tools } });
    expect(await child.send("read")).toBe("allow");
    edit({ tools: { list: "allow" } });
    expect([await child.send("read"), await child.send("list")]).toEqual(["purpose_exceeded", "allow"]);
    edit("version: [");
    expect(await child.send("list")).toBe("policy_invalid");
    edit({ tools });
    await join("main", { policy: { tools: { read: "allow" } } });
    expect([await child.send("read"), await child.send("list")]).toEqual(["allow", "purpose_exceeded"]);
  });

  test("cannot put off a halt or stretch an approval", async () => {
    const { join, operator, pass } = await createGate({ tools, run: { halt: { denials: 1 } } });
    const child = await join("child", {
      parent: "main",
      policy: { tools, run: { halt: "off" }, approvals: { wait: "0s", expires: "9h" } },
    });
    await operator.approve((await child.decide("send")).request);
    pass(15 * MINUTE);
    expect([await child.send("send"), await child.send("drop"), await child.send("read")]).toEqual([
      "needs_human",
      expect.stringMatching("purpose_exceeded"),
      "paused",
    ]);
  });
});

describe("a halt", () => {
  async function halting(halt = { denials: 3 }, rest = {}) {
    const rules = [{ when: "has(args.bad)", action: "deny" }];
    const world = await createGate({ tools: { ...tools, write: { action: "allow", rules } }, run: { halt }, ...rest });
    const refuse = async (times, gap = HOUR) => {
      for (let n = 0; n < times; n++) {
        world.pass(gap);
        await world.send("write", { bad: n });
      }
    };
    return { ...world, refuse };
  }

  test("comes at the tenth refusal by default, however slowly, and never if it is off", async () => {
    const [usual, off] = [await halting({}), await halting("off")];
    await Promise.all([usual.refuse(9), off.refuse(11)]);
    expect(await usual.send("read")).toBe("allow");
    await usual.refuse(1);
    expect([await usual.send("read"), await off.send("read")]).toEqual(["paused", "allow"]);
    expect(await usual.records({ kind: "pause" })).toMatchObject([
      { by: "halt", reason: "halted after 10 refusals of `write`" },
    ]);
  });

  test("starts again after an allowed call of that tool, and after resume", async () => {
    const { refuse, send, operator } = await halting();
    await refuse(2);
    await send("write");
    await refuse(2);
    expect(await send("read")).toBe("allow");
    await refuse(1);
    expect(await send("read")).toBe("paused");
    await operator.resume("main");
    await refuse(2);
    expect(await send("read")).toBe("allow");
  });

  test("counts calls in flight together once, waiting never, and goes on when the clock goes back", async () => {
    const { refuse, send, pass } = await halting();
    await Promise.all(Array.from({ length: 20 }, () => send("write", { bad: 1 })));
    for (let n = 0; n < 5; n++) pass(SECOND, await send("send"));
    await refuse(1, -HOUR);
    expect(await send("read")).toBe("allow");
    await refuse(1, -HOUR);
    expect(await send("read")).toBe("paused");
  });

  test.each([
    ["each answered at once", 0, true, "paused"],
    ["sent one after another", 5, false, "paused"],
    ["sent together", 0, false, "allow"],
  ])("after three rejections of calls %s", async (_, gap, atOnce, result) => {
    const { decide, send, operator, pass } = await halting();
    for (const n of [1, 2, 3]) {
      pass(gap);
      const { request } = await decide("send", { n });
      if (atOnce) await operator.reject(request);
    }
    pass(SECOND);
    for (const { id } of (await operator.pending()).reverse()) await operator.reject(id);
    expect(await send("read")).toBe(result);
  });
});

test.each([3, 120])("killing a parent of %i drops what its descendants held, and nothing of others'", async (count) => {
  const { join, operator, keeper } = await createGate({ tools });
  for (let child = 0; child < count; child++) await join(`child-${child}`, { parent: "main" });
  const runs = [
    await join("child-1", { parent: "main" }),
    await join("grandchild", { parent: "child-2" }),
    await join("other"),
  ];
  for (const run of runs) expect(await run.send("send")).toBe("needs_human");
  await operator.kill("main");
  const left = await keeper.ledger.read((view) => [view.list("request").length, view.list("call").length]);
  expect(left).toEqual([1, 1]);
  expect((await operator.pending()).map(({ run }) => run)).toEqual(["other"]);
});
