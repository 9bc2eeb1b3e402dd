import { afterEach, describe, expect, test, vi } from "vitest";
import { createGate, HOUR, SECOND } from "../support/gate.ts";
import { codesOf, until } from "../support/site.ts";

const CHANGED = {
  verdict: "ask",
  violations: expect.arrayContaining([expect.objectContaining({ code: "context_changed" })]),
};

afterEach(() => vi.useRealTimers());

/** `page.next` holds what the button says after each of the coming looks. */
async function browser(click, more = {}) {
  const world = await createGate({ tools: { click }, ...more });
  const page = { button: "Pay", next: [] };
  const seen = {};
  const observe = async () => {
    seen.button = page.button;
    page.button = page.next.shift() ?? page.button;
    return seen;
  };
  const send = async (options = {}) =>
    (await world.gate.admit({ tool: "click", args: {} }, { observe, ...options })).decision;
  const waiting = () => until(async () => (await world.operator.pending())[0]);
  return { ...world, page, click: send, waiting };
}

describe("a held call", () => {
  const HELD = { approvals: { wait: "30s" }, budgets: { clicks: { limit: 1, per: "run" } } };

  test("runs in the context that its approver saw", async () => {
    const { click, waiting, operator } = await browser("ask", HELD);
    const held = click();
    const { id, context } = await waiting();
    expect(context).toEqual({ button: "Pay" });
    await operator.approve(id);
    expect((await held).verdict).toBe("allow");
  });

  test("comes back if that changed, spends nothing, and runs after a fresh review", async () => {
    const { click, waiting, operator, page, records } = await browser({ action: "ask", spend: { clicks: "1" } }, HELD);
    const held = click();
    const old = await waiting();
    page.button = "Cancel";
    await operator.approve(old.id);
    expect(await held).toMatchObject(CHANGED);
    expect(await records()).toContainEqual(expect.objectContaining({ kind: "revoke", by: "context", request: old.id }));
    expect((await operator.status("main"))[0]).toMatchObject({ approvals: [], budgets: [{ left: "1" }] });
    const fresh = await waiting();
    expect(fresh.context).toEqual({ button: "Cancel" });
    const retried = await click({ onHold: () => void operator.approve(fresh.id) });
    expect(retried.verdict).toBe("allow");
  });

  test("is left alone by one that waits in another context", async () => {
    const { click, operator } = await browser("ask", HELD);
    const tabs = ["Pay", "Cancel"].map((button) => click({ observe: async () => ({ button }) }));
    await until(async () => (await operator.pending()).length === 2);
    await Promise.all((await operator.pending()).map(({ id }) => operator.approve(id)));
    expect(await Promise.all(tabs)).toMatchObject([{ verdict: "allow" }, { verdict: "allow" }]);
  });
});

describe("a retried call", () => {
  test("loses its approval for good if the context has changed", async () => {
    const { click, operator, page } = await browser("ask");
    await operator.approve((await click()).request);
    page.button = "Cancel";
    expect(await click()).toMatchObject(CHANGED);
    page.button = "Pay";
    expect((await click()).verdict).toBe("ask");
    expect((await operator.verify()).faults).toEqual([]);
  });

  test("leaves one request however often the context changes", async () => {
    const { click, operator, page, pass } = await browser("ask");
    for (const button of "abc") {
      page.button = button;
      await click();
      pass(SECOND);
    }
    expect(await operator.pending()).toMatchObject([{ context: { button: "c" } }]);
  });

  test("with context that its caller gave is treated alike", async () => {
    const { decide, operator } = await browser("ask");
    const [first, second] = [await decide("click", {}, { context: 1 }), await decide("click", {}, { context: 2 })];
    await Promise.all([first, second].map(({ request }) => operator.approve(request)));
    expect((await decide("click", {}, { context: 1 })).verdict).toBe("allow");
    expect(await decide("click", {}, { context: 3 })).toMatchObject(CHANGED);
    expect((await decide("click", {}, { context: 2 })).verdict).toBe("ask");
  });
});

test.each([
  ["an approval", "ask", {}],
  ["a grant", "ask", { duration: HOUR }],
  ["a plain allow", "allow", undefined],
])("a change just before dispatch stops a call under %s, until it is reviewed", async (_name, action, approval) => {
  const { click, operator, page, records, keeper } = await browser(action);
  if (approval) await operator.approve((await click()).request, approval);
  page.next = ["Cancel"];
  const { request, ...decision } = await click();
  expect(decision).toMatchObject(CHANGED);
  await keeper.outcomes.flush();
  expect((await records()).find(({ kind }) => kind === "outcome").outcomes).toHaveProperty("not_sent");
  expect(await click()).toMatchObject({ verdict: "ask", request });
  await operator.approve(request);
  expect((await click()).verdict).toBe("allow");
});

test("observe mode only records a change", async () => {
  const { click, page, records } = await browser("allow", { mode: "observe" });
  page.next = ["Cancel"];
  expect((await click()).verdict).toBe("allow");
  expect(codesOf((await records()).findLast(({ kind }) => kind === "decision"))).toContain("context_changed");
});

test.each([0, 1])("an observer that throws at look %i denies", async (failing) => {
  const { click } = await browser("allow");
  let looks = 0;
  const observe = () => {
    if (looks++ === failing) throw new Error("The tab is gone.");
    return Promise.resolve("Pay");
  };
  expect(await click({ observe })).toMatchObject({
    verdict: "deny",
    retry: "later",
    violations: [{ code: "context_changed", message: expect.stringContaining("The tab is gone.") }],
  });
});

test("an observer that hangs denies", async () => {
  const { click } = await browser("allow");
  const observe = () => {
    // The refusal is then kept back for a moment, by a real timer.
    queueMicrotask(() => vi.advanceTimersByTime(10_000).useRealTimers());
    return new Promise(() => {});
  };
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  expect((await click({ observe })).verdict).toBe("deny");
});

test("a large context is cut, and a change in what was cut still counts", async () => {
  const { click, operator, waiting, page } = await browser("ask");
  const filler = "row ".repeat(500_000);
  page.button = `${filler}Pay`;
  await click();
  const { id, context } = await waiting();
  expect(context.length).toBeLessThan(70_000);
  await operator.approve(id);
  page.button = `${filler}Buy`;
  expect(await click()).toMatchObject(CHANGED);
});
