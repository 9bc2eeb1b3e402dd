import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { systemResolver, tableResolver } from "../../src/gate/dns.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const names = (count: number) => Array.from({ length: count }, (_, i) => `h${i}.example`);
const found = async () => [{ address: "192.0.2.1" }, { address: "2001:db8::1" }];

test("gives every address, and shares a look-up for ten seconds", async () => {
  const lookup = vi.fn(found);
  const resolve = systemResolver(lookup);
  const expected = { "a.example": ["192.0.2.1", "2001:db8::1"] };
  expect(await Promise.all([resolve(["a.example"]), resolve(["a.example"])])).toEqual([expected, expected]);
  await resolve(["a.example"]);
  expect(lookup.mock.calls).toEqual([["a.example", { all: true }]]);
  await vi.advanceTimersByTimeAsync(10_001);
  await resolve(["a.example"]);
  expect([lookup.mock.calls.length, vi.getTimerCount()]).toEqual([2, 0]);
});

test("a failure is an empty answer, and is tried again", async () => {
  const lookup = vi.fn(found).mockImplementationOnce(() => {
    throw new Error("ENOTFOUND");
  });
  const resolve = systemResolver(lookup);
  expect(await resolve(["a.example"])).toEqual({ "a.example": [] });
  expect((await resolve(["a.example"]))["a.example"]).toHaveLength(2);
});

test("a look-up that hangs costs five seconds and spoils no other", async () => {
  const resolve = systemResolver((name) => (name === "h0.example" ? new Promise(() => {}) : found()));
  const answers = resolve(names(20));
  await vi.advanceTimersByTimeAsync(5000);
  expect(Object.values(await answers).map(({ length }) => length)).toEqual([0, ...Array(19).fill(2)]);
});

test("eight run at once, and none starts after its call gave up", async () => {
  const lookup = vi.fn(() => new Promise((done) => setTimeout(done, 6000, [])));
  const resolve = systemResolver(lookup);
  void resolve(names(20));
  void resolve(["other.example"]);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(lookup).toHaveBeenCalledTimes(8);
});

test("at most 100 names are looked up for one call", async () => {
  const lookup = vi.fn(found);
  const answers = await systemResolver(lookup)(names(150));
  expect([lookup.mock.calls.length, answers["h149.example"]]).toEqual([100, []]);
  expect(await systemResolver(lookup)([])).toEqual({});
});

test("a table's names may be in any spelling", async () => {
  const resolve = tableResolver({ "Bücher.Example.": ["192.0.2.1"] });
  expect(await resolve(["xn--bcher-kva.example", "constructor"])).toEqual({
    "xn--bcher-kva.example": ["192.0.2.1"],
    constructor: [],
  });
});
