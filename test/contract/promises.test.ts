// What every door promises, judged by which bodies ran. A new door needs only an entry in doors.ts.
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { codesOf } from "../support/site.ts";
import { DOORS } from "./doors.ts";
import { createScene, visit } from "./scene.ts";

const POLICY = {
  tools: {
    note: "allow",
    save: { action: "allow", args: { path: "write-path" } },
    publish: { action: "ask" },
    wipe: "deny",
    pay: { action: "allow", rules: [{ when: "args.amount > 1000", action: "deny" }], spend: { total: "args.amount" } },
  },
  paths: { write: ["out"] },
  budgets: { total: { limit: 2000, per: "run" } },
};
const HOLDING = { ...POLICY, approvals: { wait: "1m" } };
const SECRET = ["ghp", "x7Kq2LmN9pRs4TuV8wYz1AbC5dEf3GhJ6kLm"].join("_");

describe.each(DOORS)("$name", ({ open, remote }) => {
  const enter = async (policy: object = POLICY, child = false) => visit(await createScene(policy), open, child);

  test("runs what is allowed once, after recording it, and no denied tool, path, secret or amount", async () => {
    const door = await enter();
    mkdirSync(door.path("out"));
    symlinkSync(door.site.root, door.path("out/link"), "junction");
    await door.refuses("purpose_exceeded", "wipe");
    await door.refuses("path_outside_workspace", "save", { path: door.path("out/link/a.txt") });
    await door.refuses("inline_secret", "note", { text: SECRET });
    await door.refuses("rule_denied", "pay", { amount: 1001 });
    await door.runs("pay", { amount: 1000 });
    await door.runs("save", { path: door.path("out/ñ日🙂.txt") });
    // A call that had slipped through behind its refusal would have arrived by now.
    expect(door.effects.map(({ allows }) => allows)).toEqual([1, 2]);
    expect((await door.decisions()).map((record) => codesOf(record).join() || record.verdict)).toEqual([
      "purpose_exceeded",
      "path_outside_workspace",
      "inline_secret",
      "rule_denied",
      "allow",
      "allow",
    ]);
    expect((await door.operator.verify()).faults).toEqual([]);
  });

  test("spends an approval once, on the very call that was approved, to the last digit", async () => {
    const door = await enter();
    const [approved, neighbour] = ['{"order":1234567890123456789}', '{"order":1234567890123456788}'];
    expect(await door.refuses("needs_human", "publish", approved)).not.toContain("gatelatch approve");
    await door.operator.approve((await door.nextRequest()).id);
    await door.refuses("needs_human", "publish", neighbour);
    await Promise.all([door.send("publish", approved), door.send("publish", approved)]);
    await door.refuses("needs_human", "publish", approved);
    expect(door.effects).toEqual([{ args: approved, allows: 1 }]);
    expect(await door.site.ok("log", "--json", "--verdict", "allow")).toContain(approved);
  });

  test("holds a call until a person answers, and brings back a rejection's reason", async () => {
    const door = await enter(HOLDING);
    const approved = door.send("publish", { page: 1 });
    const { id } = await door.nextRequest();
    expect(door.effects).toEqual([]);
    await door.operator.approve(id);
    expect(await approved).toBeUndefined();
    const rejected = door.refuses("rejected", "publish", { page: 2 });
    await door.operator.reject((await door.nextRequest()).id, "Use the staging site.");
    expect(await rejected).toContain("Use the staging site.");
    await door.refuses("rejected", "publish", { page: 2 });
    expect(door.effects).toEqual([{ args: '{"page":1}', allows: 1 }]);
  });

  test("follows the policy from the next call, over an approval too, and allows nothing while it is broken", async () => {
    const door = await enter();
    await door.refuses("needs_human", "publish");
    await door.operator.approve((await door.nextRequest()).id);
    door.edit({ tools: { publish: "deny" } });
    await door.refuses("purpose_exceeded", "publish");
    door.site.setPolicy("version: 1\ntools:\n  wipe: alow\n");
    expect(await door.send("wipe")).toContain("gatelatch.yaml:3");
    door.site.setPolicy("");
    expect(await door.send("note")).toContain("gatelatch.yaml");
    door.edit({ tools: { wipe: "allow" } });
    await door.runs("wipe", { last: true });
    expect(door.effects).toHaveLength(1);
  });

  test("lets through exactly as many calls at once as a budget covers", async () => {
    const door = await enter();
    const told = await Promise.all(Array.from({ length: 4 }, () => door.send("pay", { amount: 900 })));
    expect(told.filter((text) => text?.includes("budget_exceeded"))).toHaveLength(2);
    await door.runs("pay", { amount: 200 });
    expect(door.effects).toHaveLength(3);
  });

  test("obeys pause, clip and kill from the next call", async () => {
    const door = await enter();
    await door.runs("note");
    const run = await door.run();
    await door.operator.pause(run);
    await door.refuses("paused", "note");
    await door.operator.resume(run);
    await door.operator.clip(run, "note");
    await door.refuses("purpose_exceeded", "note");
    await door.runs("pay", { amount: 1 });
    await door.operator.kill(run);
    await door.refuses("killed", "pay", { amount: 1 });
    expect(door.effects).toHaveLength(2);
  });

  test("dies with its parent, held call and all", async () => {
    const door = await enter(HOLDING, true);
    await door.runs("note");
    const held = door.refuses("killed", "publish");
    const { run } = await door.nextRequest();
    await door.operator.kill((await door.operator.status()).find((each) => each.run === run).parent);
    await held;
    await door.refuses("killed", "note");
    expect(door.effects).toHaveLength(1);
  });

  test("keeps a secret out of answers, requests and the state folder", async () => {
    const door = await enter({ ...POLICY, secrets: "ask" });
    const args = { text: `token ${SECRET}` };
    const told = await door.refuses("inline_secret", "note", args);
    const request = await door.nextRequest();
    await door.operator.approve(request.id);
    await door.runs("note", args);
    const files = readdirSync(door.site.state, { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    const kept = files.map(({ parentPath, name }) => join(parentPath, name));
    const everything = [told, JSON.stringify(request), ...kept.map((path) => readFileSync(path, "latin1"))].join();
    expect(everything).toContain("token [gatelatch:masked");
    expect(everything.includes(SECRET.slice(8))).toBe(false);
  });

  test(`allows nothing once the ${remote ? "sidecar" : "ledger"} has gone`, async () => {
    const door = await enter();
    await door.runs("note");
    if (remote) await (await door.sidecar()).stop();
    else rmSync(join(door.site.state, "ledger.db"));
    expect(await door.send("note")).toMatch(remote ? "cannot be asked" : "ledger");
    expect(door.effects).toHaveLength(1);
  });
});
