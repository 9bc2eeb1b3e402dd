import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Inbox, SETTLING } from "../../../src/cli/watch/inbox.ts";
import { render } from "../../../src/cli/watch/screen.ts";
import { wrap } from "../../../src/cli/watch/wrap.ts";

const request = (id, args = {}, more = {}) => ({
  ...{ id, run: "agent", tool: "write", args, violations: [], fingerprint: `print-${id}`, grantable: true },
  ...{ expiresAt: new Date(Date.now() + 60_000).toISOString(), ...more },
});

const OFFER = {
  ...{ possible: true, file: "gatelatch.yaml", digest: "seen", additions: [{ covers: "Every call of `write`." }] },
  lines: [{ change: "added", line: 3, text: "  write: allow" }],
};

function createInbox(...requests) {
  const [approve, reject, kill, always] = [0, 1, 2, 3].map(() => vi.fn(async () => {}));
  const previewAlways = vi.fn(async () => OFFER);
  let now = 0;
  const inbox = new Inbox({
    operator: { approve, reject, kill, previewAlways, always },
    grant: 5,
    onActed() {},
    onQuit() {},
    clock: () => now,
  });
  const screen = () => {
    const rows = render(inbox, { columns: 80, rows: 24 }, undefined);
    inbox.noteDrawn();
    return rows.join("\n");
  };
  const wait = (milliseconds = SETTLING) => {
    screen();
    now += milliseconds;
  };
  const press = async (key, hasty = false) => {
    inbox.press({ key, hasty });
    await nextTurn();
    return screen();
  };
  inbox.update(requests);
  return { inbox, approve, reject, kill, previewAlways, always, screen, wait, press };
}

test("a key counts only once the request has been on the screen for a moment", async () => {
  const { approve, wait, press } = createInbox(request("one"));
  wait(SETTLING - 1);
  expect(await press("a")).toContain("too soon");
  wait();
  await press("a");
  expect(approve.mock.calls).toEqual([["one", { fingerprint: "print-one" }]]);
});

test("a held key approves one request", async () => {
  const { approve, wait, press } = createInbox(request("one"), request("two"));
  wait();
  for (const pause of [660, ...Array(100).fill(30)]) {
    await press("a");
    wait(pause);
  }
  expect(approve).toHaveBeenCalledTimes(1);
});

test("a sentence typed into the wrong window answers nothing", async () => {
  const { approve, reject, wait, press } = createInbox(request("one"));
  wait();
  for (const key of "please carry on and wait, Kay") {
    await press(key);
    wait(150);
  }
  expect([approve.mock.calls, reject.mock.calls]).toEqual([[], []]);
});

test("what is shown stays put as the list shifts, and nothing takes its place unasked", async () => {
  const { inbox, approve, screen, wait, press } = createInbox(request("two"));
  inbox.update([request("one"), request("two")]);
  expect(screen()).toMatch(/2 of 2.*\ntwo /s);
  inbox.update([request("one")]);
  wait();
  expect(await press("a")).toContain("two is no longer waiting");
  expect(approve).not.toHaveBeenCalled();
  expect(await press("n")).toMatch(/\none /);
});

test("a reason stays with its request, even one that has gone", async () => {
  const { inbox, approve, reject, wait, press } = createInbox(request("one"));
  wait();
  await press("r");
  inbox.update([]);
  inbox.update([request("two")]);
  wait();
  for (const key of ["a", "return", "é", "x", "backspace"]) await press(key, key === "return");
  await press("return");
  expect([approve.mock.calls, reject.mock.calls]).toEqual([[], [["one", "a é"]]]);
});

test("lines that were never on the screen take a second key", async () => {
  const text = Array.from({ length: 100 }, (_, index) => `line ${index}`).join("\n");
  const { approve, screen, wait, press } = createInbox(request("one", { text }));
  expect(screen()).toContain("↓ 84 more lines");
  expect(await press("end")).toMatch(/↑ 84 more lines.*line 99/s);
  wait();
  expect(await press("a")).toContain("Approve with 66 lines not yet shown?");
  await press("y", true);
  expect(approve).not.toHaveBeenCalled();
  for (let page = 0; page < 5; page++) await press("pageup");
  wait();
  await press("w");
  expect(approve.mock.calls).toEqual([["one", { duration: 5, fingerprint: "print-one" }]]);
});

test("a kill is confirmed, a grant is offered only where one is possible, and a failure is shown", async () => {
  const { approve, kill, wait, press } = createInbox(request("one", {}, { grantable: false }));
  wait();
  expect(await press("w")).toContain("only be approved once");
  approve.mockRejectedValueOnce(new Error("It has expired."));
  expect(await press("a")).toContain("It has expired.");
  await press("K");
  await press("K");
  expect(kill).not.toHaveBeenCalled();
  wait();
  await press("K");
  await press("y");
  expect(kill.mock.calls).toEqual([["agent"]]);
});

test("wrapping loses nothing, and overfills no row", () => {
  const line = fc.string({ unit: fc.constantFrom("a", " ", "m", "é", "日", "🙂"), maxLength: 400, size: "max" });
  const property = fc.property(line, fc.integer({ min: 40, max: 100 }), (text, width) => {
    const rows = wrap(text, width);
    expect(rows.map((row) => row.replace(/^ {4}↳ /, "")).join("")).toBe(text);
    for (const row of rows) expect(row.replace(/日|🙂/gu, "..").length).toBeLessThanOrEqual(width);
  });
  fc.assert(property, { seed: 1 });
});

test("look-alikes are spelt out, and the screen says what a call spends and where it leads", () => {
  const found = {
    charges: [{ budget: "daily", amount: "75", left: "100" }],
    paths: [{ given: "latest", real: ["/srv/live\n"], write: true, exists: true }],
    hosts: [{ name: "example.com", addresses: ["192.0.2.1"] }],
  };
  const text = createInbox(request("one", { to: "ex\u0430mple", note: "Привет" }, found)).screen();
  const parts = ["ex\\u{430}mple", "Привет", "75 of the 100 left in daily", "/srv/live\\n", "example.com at 192.0.2.1"];
  for (const part of parts) expect(text).toContain(part);
});

test("always shows its rule first, and adds it only on a `y` that comes after a moment", async () => {
  const { always, approve, wait, press } = createInbox(request("one"));
  wait();
  expect(await press("A")).toContain("+   write: allow");
  expect(await press("y")).toContain("too soon");
  wait();
  await press("a");
  wait();
  await press("y", true);
  expect([always.mock.calls, approve.mock.calls]).toEqual([[], []]);
  wait();
  expect(await press("y")).toContain("Added to gatelatch.yaml.");
  expect(always.mock.calls).toEqual([["one", "seen"]]);
});

test("when no rule can do it, always says why and Esc goes back", async () => {
  const { always, previewAlways, wait, press } = createInbox(request("one"));
  previewAlways.mockResolvedValue({ possible: false, reasons: ["It holds a secret."] });
  wait();
  expect(await press("A")).toContain("It holds a secret.");
  wait();
  await press("y");
  expect(await press("escape")).toContain("approve once");
  expect(always).not.toHaveBeenCalled();
});
