import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openGate, RefusedError } from "../../../src/doors/library/index.ts";
import { Operator } from "../../../src/gate/operator.ts";
import { codesOf, createSite, until } from "../../support/site.ts";
import { BILLING, endless, failureOf, openSite, runProgram } from "./support.ts";

const HOLDING = { ...BILLING, approvals: { wait: "1m" } };
const refusalCodes = async (promise) => codesOf((await failureOf(promise)).decision);

describe("guard", () => {
  test("runs only what is allowed, and records how each body ended", async () => {
    const site = await openSite();
    const failure = new Error("The bank is shut.");
    const pay = site.gate.guard("pay", site.mark);
    expect(await pay({ amount: 5 })).toBe("done");
    const error = await failureOf(pay({ amount: 5000 }));
    expect(error).toBeInstanceOf(RefusedError);
    expect(error).toMatchObject({ run: "billing", decision: { verdict: "deny", retry: "after_change" } });
    expect(await failureOf(site.gate.guard("note", () => Promise.reject(failure))())).toBe(failure);
    expect(site.marks()).toEqual([{ amount: 5 }]);
    expect(await site.outcomes()).toEqual(["ok", "error"]);
  });

  test("an approval admits one call, with the same context", async () => {
    const site = await openSite();
    const pay = site.gate.guard("pay", site.mark, { context: { user: 1 } });
    const approve = async () => site.operator.approve((await failureOf(pay({ amount: 200 }))).decision.request);
    await approve();
    const other = await failureOf(pay({ amount: 200 }, { context: { user: 2 } }));
    expect(codesOf(other.decision)).toContain("context_changed");
    await approve();
    await Promise.allSettled([pay({ amount: 200 }), pay({ amount: 200 })]);
    expect(site.marks()).toEqual([{ amount: 200 }]);
  });

  test("a held call goes on when it is approved, whatever `onHold` does to its decision", async () => {
    const site = await openSite(HOLDING);
    const onHold = (decision) => {
      decision.verdict = "allow";
    };
    const pay = site.gate.guard("pay", site.mark, { onHold });
    expect(await refusalCodes(pay({ amount: 300 }, { wait: 1 }))).toContain("needs_human");
    await pay({ amount: 200 }, { onHold: ({ request }) => void site.operator.approve(request) });
    expect(site.marks()).toEqual([{ amount: 200 }]);
  });

  test.each(["guard", "call"])("a call never runs once the signal given to the %s has aborted", async (where) => {
    const site = await openSite(HOLDING);
    const caller = new AbortController();
    const signalFor = (place) => ({ signal: (place === where ? caller : new AbortController()).signal });
    const pay = (amount) => site.gate.guard("pay", site.mark, signalFor("guard"))({ amount }, signalFor("call"));
    const held = failureOf(pay(200));
    await site.operator.approve((await site.nextRequest()).id);
    const inFlight = failureOf(pay(1));
    caller.abort(new Error("enough"));
    for (const error of [await held, await inFlight, await failureOf(pay(2))]) expect(error).toBe(caller.signal.reason);
    expect(new Set(await site.outcomes())).toEqual(new Set(["not_sent"]));
    expect(site.marks()).toEqual([]);
  });

  test("the body's signal aborts on a kill from another process", async () => {
    const site = await openSite();
    const { started, wait } = endless();
    const note = site.gate.guard("note", (_args, { signal }) =>
      wait(signal).catch(() => Promise.reject(new Error("own"))),
    );
    const running = failureOf(note({}, { signal: new AbortController().signal }));
    await started;
    await site.ok("kill", "billing");
    expect(await running).toMatchObject({ decision: { retry: "never" }, cause: { message: "own" } });
    expect((await running).message).toContain("had already started");
    expect(await refusalCodes(site.gate.guard("note", site.mark)())).toEqual(["killed"]);
    expect(await site.outcomes()).toEqual(["cancelled"]);
    expect(site.marks()).toEqual([]);
  });

  test("the body's signal aborts at the deadline, and with the caller's", async () => {
    const site = await openSite();
    const caller = new AbortController();
    const { started, wait } = endless();
    const note = site.gate.guard("note", (_args, { signal }) => wait(signal));
    const [own, other] = [failureOf(note({}, { signal: caller.signal })), refusalCodes(note())];
    await started;
    caller.abort();
    expect(await own).toBe(caller.signal.reason);
    site.setPolicy({ ...BILLING, run: { deadline: "100ms" } });
    await site.gate.admit({ tool: "note" });
    expect(await other).toEqual(["deadline_exceeded"]);
  });

  test("`wait` is milliseconds or a duration", async () => {
    const site = await openSite(HOLDING);
    const pay = site.gate.guard("pay", site.mark, { onHold: ({ request }) => void site.operator.approve(request) });
    await pay({ amount: 200 }, { wait: "30s" });
    expect((await failureOf(pay({ amount: 1 }, { wait: "soon" }))).message).toContain("`wait` takes milliseconds");
    expect(site.marks()).toEqual([{ amount: 200 }]);
  });

  test("calls that bring signals leave nothing behind, and a body that only listens still hears a kill", async () => {
    const { stdout, stderr } = await runProgram(
      createSite(BILLING),
      `import { setTimeout as sleep } from "node:timers/promises";
      import { setFlagsFromString } from "node:v8";
      import { runInNewContext } from "node:vm";
      import { openGate, openOperator } from "gatelatch";
      setFlagsFromString("--expose-gc");
      const collect = runInNewContext("gc");
      const gate = await openGate({ policy: "gatelatch.yaml", run: "billing" });
      const guard = (body) => gate.guard("note", body, { signal: new AbortController().signal });
      const call = (tool) => tool({}, { signal: new AbortController().signal });
      const listening = call(guard((_, { signal }) => new Promise((done) => signal.addEventListener("abort", done))));
      const note = guard((_, { signal }) => signal.addEventListener("abort", () => {}));
      async function heapAfter(rounds) {
        while (rounds--) await Promise.all(Array.from({ length: 500 }, () => call(note)));
        for (let turn = 0; turn < 4; turn++) await sleep(30, collect());
        return process.memoryUsage().heapUsed;
      }
      const before = await heapAfter(20);
      console.log(((await heapAfter(20)) - before) / 10_000);
      await (await openOperator()).kill("billing");
      await listening;
      console.log("heard");`,
    );
    const [bytesPerCall, last] = stdout.split("\n");
    expect({ last, stderr }).toEqual({ last: "heard", stderr: "" });
    expect(Number(bytesPerCall)).toBeLessThan(300);
  });

  test("a generator's outcome is that of its last step, and it does not start after a kill", async () => {
    const site = await openSite();
    const note = site.gate.guard("note", async function* (args) {
      yield site.mark(args);
      throw new Error("late");
    });
    const [first, second] = [await note({ n: 1 }), await note({ n: 2 })];
    await first.next();
    await expect(first.next()).rejects.toThrow("late");
    const signal = await site.gate.guard("note", (_args, execution) => execution.signal)();
    await site.operator.kill("billing");
    await until(() => signal.aborted);
    expect(await refusalCodes(second.next())).toEqual(["killed"]);
    expect(await site.outcomes()).toEqual(["error", "not_sent", "ok"]);
    expect(site.marks()).toEqual([{ n: 1 }]);
  });

  test.each([
    ["is first read after `close`", (steps, gate) => gate.close().then(() => failureOf(steps.next()))],
    ["is unread at `close`", (_steps, gate) => gate.close()],
    ["is ended unread", (steps) => steps.return()],
    ["is thrown into unread", (steps) => failureOf(steps.throw(new Error("stop")))],
  ])("a generator that %s is recorded as not sent", async (_name, end) => {
    const site = await openSite();
    const note = site.gate.guard("note", async function* (args) {
      yield site.mark(args);
    });
    await end(await note({ n: 1 }), site.gate);
    expect(await site.outcomes()).toEqual(["not_sent"]);
    expect(site.marks()).toEqual([]);
  });
});

describe("relative paths", () => {
  const FILES = { tools: { save: "allow", move: "ask" }, paths: { write: ["out"] }, approvals: { wait: "1m" } };
  const workIn = (folder) => {
    const spy = vi.spyOn(process, "cwd").mockReturnValue(folder);
    onTestFinished(() => spy.mockRestore());
  };

  test("start at the working folder of the moment, unless `cwd` is given", async () => {
    const site = await openSite(FILES);
    const out = join(site.workspace, "out");
    mkdirSync(out);
    const save = site.gate.guard("save", site.mark);
    workIn(out);
    await save({ path: "a.txt" });
    workIn(site.workspace);
    expect(await refusalCodes(save({ path: "b.txt" }))).toEqual(["path_outside_workspace"]);
    await save({ path: "c.txt" }, { cwd: out });
    await (await site.open({ cwd: out })).guard("save", site.mark)({ path: "d.txt" });
    expect(site.marks().map(({ path }) => path)).toEqual(["a.txt", "c.txt", "d.txt"]);
  });

  test("a held call does not run in another folder than it was judged in", async () => {
    const site = await openSite(FILES);
    workIn(site.workspace);
    const held = refusalCodes(site.gate.guard("move", site.mark)({ path: "out/a.txt" }));
    const { id } = await site.nextRequest();
    workIn(site.root);
    await site.operator.approve(id);
    expect(await held).toEqual(["bad_request"]);
    expect(site.marks()).toEqual([]);
  });
});

describe("admit, report and check", () => {
  test("an admitted call's outcome is reported once", async () => {
    const site = await openSite(BILLING, { server: "bank" });
    const decision = await site.gate.admit({ tool: "pay", args: { amount: 5 } });
    expect(decision).toEqual({ verdict: "allow", violations: [] });
    expect(() => site.gate.report(decision, "fine")).toThrow("An outcome is one of");
    site.gate.report(decision, "error");
    expect(() => site.gate.report(decision, "ok")).toThrow("once");
    expect(await site.outcomes()).toEqual(["error"]);
    expect(await site.records("decision")).toMatchObject([{ server: "bank" }]);
  });

  test.each([
    ["bad_request", undefined],
    ["bad_request", { tool: 5 }],
    ["bad_request", { tool: "pay", arg: { amount: 5000 } }],
    ["bad_request", { tool: "note", args: { a: new Set() } }],
    ["purpose_exceeded", { tool: "wipe", args: {}, builtIn: true }],
  ])("%s is the answer to %j", async (code, call) => {
    const { gate } = await openSite();
    expect([codesOf(await gate.admit(call)), codesOf(await gate.check(call))]).toEqual([[code], [code]]);
  });

  test("check records, asks and spends nothing, and follows the policy file", async () => {
    const spending = { pay: { action: "allow", spend: { all: "args.amount" } }, note: "ask" };
    const site = await openSite({ tools: spending, budgets: { all: { limit: 10, per: "run" } } });
    const verdict = async (tool, amount) => (await site.gate.check({ tool, args: { amount } })).verdict;
    expect(await Promise.all([10, 10, 11].map((amount) => verdict("pay", amount)))).toEqual(["allow", "allow", "deny"]);
    expect(await verdict("note")).toBe("ask");
    expect([await site.records("decision"), await site.operator.pending()]).toEqual([[], []]);
    site.setPolicy("version: [");
    expect(codesOf(await site.gate.check({ tool: "note" }))).toEqual(["policy_invalid"]);
  });
});

describe("children", () => {
  test("can only narrow, and die with their parent", async () => {
    const site = await openSite();
    const child = await site.gate.child("helper", { version: 1, tools: { pay: "allow", wipe: "allow" } });
    const grandchild = await child.child("helper/helper");
    for (const gate of [child, grandchild]) {
      for (const call of [{ tool: "note" }, { tool: "wipe" }, { tool: "pay", args: { amount: 5000 } }]) {
        expect((await gate.check(call)).verdict).toBe("deny");
        await failureOf(gate.guard(call.tool, site.mark)(call.args));
      }
    }
    const pay = grandchild.guard("pay", site.mark);
    await pay({ amount: 1 });
    await site.operator.kill("billing");
    expect(await refusalCodes(pay({ amount: 2 }))).toEqual(["killed"]);
    expect(site.marks()).toEqual([{ amount: 1 }]);
  });

  test("never exceed the gate that made them, even if its run has since been joined under a looser policy", async () => {
    const pay = { action: "allow", spend: { total: "args.amount" } };
    const site = await openSite({ tools: { pay }, budgets: { total: { limit: 10, per: "run" } } });
    const anything = { version: 1, tools: { "*": "allow" } };
    await (await site.open({ policy: anything })).child("earlier");
    const given = await site.gate.child("given", anything);
    const others = [site.gate.child("plain"), site.gate.child("earlier"), given.child("deeper", anything)];
    for (const gate of [given, ...(await Promise.all(others))]) {
      expect(await refusalCodes(gate.guard("wipe", site.mark)())).toEqual(["purpose_exceeded"]);
      expect((await gate.check({ tool: "wipe" })).verdict).toBe("deny");
      await Promise.allSettled([gate.guard("pay", site.mark)({ amount: 6 })]);
    }
    expect(site.marks()).toEqual([{ amount: 6 }]);
  });

  test("a killed run's handle gets no live child after a restart", async () => {
    const site = await openSite();
    await site.gate.child("old");
    await site.operator.kill("billing");
    await site.operator.restart("billing");
    const fresh = await site.open();
    await fresh.child("new");
    await expect(site.gate.child("another")).rejects.toThrow("was killed");
    await expect(site.gate.child("new")).rejects.toThrow("is not a child");
    expect(codesOf(await (await site.gate.child("old")).admit({ tool: "note" }))).toEqual(["killed"]);
    await expect(fresh.child("old")).rejects.toThrow("restart");
    await site.operator.restart("old");
    expect((await (await fresh.child("old")).admit({ tool: "note" })).verdict).toBe("allow");
  });

  test("an unrelated run is not adopted, and a child that is joined again keeps its policy", async () => {
    const site = await openSite();
    await site.open({ run: "other" });
    const child = await site.gate.child("helper", { version: 1 });
    for (const name of ["other", "billing"]) await expect(site.gate.child(name)).rejects.toThrow("is not a child");
    await expect(child.child("billing")).rejects.toThrow("is not a child");
    expect((await (await site.gate.child("helper")).admit({ tool: "note" })).verdict).toBe("deny");
    await expect(site.gate.child("broken", { version: 2 })).rejects.toMatchObject({ code: "policy_invalid" });
    expect((await site.operator.status()).map(({ run }) => run).sort()).toEqual(["billing", "helper", "other"]);
  });
});

describe("opening and closing", () => {
  test("a policy is a path, a URL or an object, whose relative entries start at `cwd`", async () => {
    const site = await openSite();
    const object = { version: 1, extends: ["./gatelatch.yaml"] };
    for (const policy of ["gatelatch.yaml", pathToFileURL(site.policy), object]) {
      const gate = await site.open({ policy, cwd: site.workspace });
      expect((await gate.admit({ tool: "note" })).verdict).toBe("allow");
    }
  });

  test.each([
    ["Did you mean `parent`?", { parnet: "a" }],
    ["Name the run", { run: undefined }],
    ["`home` is empty", { home: "" }],
    ["There is no policy at", { policy: "absent.yaml" }],
    ["not a policy's text", { policy: "version: 1\n" }],
    ["Give `policy`", { policy: undefined }],
    ["`policy.paths.deny[0]` is an instance of `RegExp`", { policy: { version: 1, paths: { deny: [/x/] } } }],
    ["Did you mean `tools`?", { policy: { version: 1, tool: {} } }],
    ["No run is named `absent`", { parent: "absent" }],
  ])("says: %s", async (message, options) => {
    const site = createSite();
    const listeners = process.listenerCount("exit");
    await expect(openGate({ policy: site.policy, run: "a", home: site.state, ...options })).rejects.toThrow(message);
    expect(process.listenerCount("exit")).toBe(listeners);
  });

  test("closing ends waits and refuses new calls, for children too, and running bodies are still recorded", async () => {
    const site = await openSite(HOLDING);
    const child = await site.gate.child("helper");
    await (await site.gate.child("brief")).close();
    const held = refusalCodes(child.guard("pay", site.mark)({ amount: 200 }));
    await site.nextRequest();
    await site.gate.guard("note", () => site.gate[Symbol.asyncDispose]())();
    expect(await held).toContain("needs_human");
    for (const gate of [site.gate, child]) {
      expect((await failureOf(gate.guard("note", site.mark)())).decision.retry).toBe("never");
      expect((await gate.admit({ tool: "note" })).verdict).toBe("deny");
      await expect(gate.child("late")).rejects.toThrow("closed");
    }
    expect(await site.outcomes()).toEqual(["ok"]);
    expect(site.marks()).toEqual([]);
  });

  const OPENING = `import { openGate } from "gatelatch";
    const gate = await openGate({ policy: "gatelatch.yaml", run: "billing" });`;

  test.each([
    ["", 0],
    ["await gate.close();", 0],
    ["process.exit(3);", 3],
    ['throw new Error("crash");', 1],
  ])("a program that ends with `%s` exits, and keeps its outcomes", async (ending, code) => {
    const site = await openSite();
    const program = `${OPENING} await (await gate.child("helper")).guard("note", () => {})(); ${ending}`;
    expect(await runProgram(site, program)).toMatchObject({ code });
    expect(await site.records("outcome")).toMatchObject([{ run: "helper", outcomes: { ok: [2] } }]);
  });

  test("a program whose body waits only for its signal stays until the kill", async () => {
    const site = await openSite();
    const program = `${OPENING} import { once } from "node:events"; import { writeFileSync } from "node:fs";
      await gate.guard("note", (_, { signal }) => (writeFileSync("started", ""), once(signal, "abort")))();`;
    const running = runProgram(site, program);
    await until(() => existsSync(join(site.workspace, "started")));
    await site.operator.kill("billing");
    expect(await running).toEqual({ code: 0, stdout: "", stderr: "" });
  });
});

test("nothing that a gate hands out leads to the operator's acts, the ledger or the store", async () => {
  const site = await openSite(HOLDING);
  const reached = new Set([site.gate, await site.gate.child("helper")]);
  const keep = (...values) => values.map((value) => reached.add(value));
  const pay = site.gate.guard("pay", function (...given) {
    keep(this, ...given);
  });
  await pay({ amount: 1 });
  keep(pay, await site.gate.admit({ tool: "note" }), await site.gate.check({ tool: "wipe" }));
  keep(await failureOf(pay({ amount: 200 }, { wait: 1, onHold: keep })), await failureOf(site.gate.child("billing")));
  await site.operator.kill("billing");
  await until(() => [...reached].some((value) => value?.signal?.aborted));
  keep(await failureOf(pay({ amount: 1 })));

  const names = new Set();
  for (const value of reached) {
    if (Object(value) !== value) continue;
    keep(Object.getPrototypeOf(value));
    if (value instanceof Map || value instanceof Set) keep(...value);
    if (value instanceof WeakRef) keep(value.deref());
    for (const key of Reflect.ownKeys(value)) {
      names.add(key);
      keep(...Object.values(Object.getOwnPropertyDescriptor(value, key)));
    }
  }
  const acts = Object.getOwnPropertyNames(Operator.prototype).filter((name) => name !== "constructor");
  const inner = ["ledger", "store", "keeper", "connection", "transact", "settle", "watchForStop"];
  expect(names).toContain("decision");
  expect([...acts, ...inner].filter((name) => names.has(name))).toEqual([]);
});
