import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { move } from "../../../src/gate/backups/move.ts";
import { Gatekeeper } from "../../../src/gate/gatekeeper.ts";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { Operator } from "../../../src/gate/operator.ts";
import { record } from "../../../src/ledger/chain.ts";
import { Ledger } from "../../../src/ledger/ledger.ts";
import { holdsLedger, withStore } from "../../../src/ledger/places.ts";
import { runByName } from "../../../src/ledger/standing.ts";
import { createGate, openDatabase } from "../../support/gate.ts";
import { PASSWORD, usePostgres } from "../../support/postgres.ts";
import { CLI, codesOf, until } from "../../support/site.ts";

const POLICY = {
  tools: { read: "allow", send: "ask", mail: "ask", pay: { action: "allow", spend: { daily: "args.amount" } } },
  budgets: { daily: { limit: 100, per: "day" } },
  run: { halt: "off" },
};

/** A ledger with a pruned past, a pin, a spend, an approval, a rejection, a grant, a kill and credentials. */
async function scene() {
  const world = await createGate(POLICY);
  const { site, send, decide, operator, gate, keeper } = world;
  await operator.prune(new Date(world.now().getTime() + 1));
  await gate.sight("mailer", [{ name: "read", inputSchema: { type: "object" } }], true);
  await send("pay", { amount: 60, note: "Zoë \0 \ud800 \u2028" });
  await operator.approve((await decide("send", { to: "approved" })).request);
  await operator.reject((await decide("send", { to: "rejected" })).request);
  await operator.approve((await decide("mail")).request, { duration: 3_600_000 });
  await world.join("dead");
  await operator.kill("dead");
  await site.ok("credential", "issue", "--role", "operator", "--out", "token");
  await operator.issueCredential({ role: "workload", run: "main" });

  /** The same agents and operator, at another place. */
  async function at(place) {
    vi.stubEnv("GATELATCH_HOME", place.includes("://") ? site.state : place);
    vi.stubEnv("GATELATCH_STORE", place.includes("://") ? place : "");
    const there = await Gatekeeper.open().finally(() => vi.unstubAllEnvs());
    onTestFinished(() => there.close());
    async function sendAs(run, tool, args = {}) {
      const joined = await LocalGate.join(there, { run, policy: { path: site.policy } });
      const { decision } = await joined.admit({ tool, args });
      await joined.close();
      return decision.verdict === "allow" ? "allow" : codesOf(decision).join(" ");
    }
    return { sendAs, operator: new Operator(there.ledger, "olive") };
  }

  const grow = (count) =>
    keeper.ledger.transact((tx, now) => {
      const content = {
        kind: "decision",
        tool: "read",
        verdict: "allow",
        violations: [],
        args: { text: "x".repeat(500) },
      };
      for (let n = 0; n < count; n++) record(tx, runByName(tx, "main"), now, content);
    });
  return { ...world, at, grow, target: join(site.root, "target"), file: join(site.workspace, "backup") };
}

/** Every row but those that a move itself writes. */
const rowsAt = (place) =>
  withStore(place, async (store) => {
    const rows = [];
    for await (const portion of store.dump()) rows.push(...(portion.rows ?? []));
    return rows.filter(({ kind }) => kind !== "gate").sort((a, b) => a.kind.localeCompare(b.kind));
  });

async function expectHandedOver({ at, site }, place) {
  const { sendAs, operator } = await at(place);
  expect([
    await sendAs("main", "send", { to: "approved" }),
    await sendAs("main", "send", { to: "approved" }),
    await sendAs("main", "mail"),
    await sendAs("main", "pay", { amount: 41 }),
    await sendAs("main", "read", { path: join(site.workspace, "token") }),
    await sendAs("dead", "read"),
  ]).toEqual(["allow", "needs_human", "allow", "budget_exceeded", "gate_protected", "killed"]);
  expect(await operator.verify()).toMatchObject({ ok: true });
}

describe("store copy", () => {
  test("hands everything over, and the original admits nothing and refuses every act", async () => {
    const world = await scene();
    const { site, send, operator, target } = world;
    const rows = await rowsAt(site.state);
    expect(rows.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["anchor", "credential", "pin"]));
    expect(await site.ok("store", "copy", target)).toMatch(/^Moved \d+ records/);
    expect(await rowsAt(target)).toEqual(rows);
    expect([statSync(target).mode & 0o77, statSync(join(target, "ledger.db")).mode & 0o77]).toEqual([0, 0]);

    expect(await send("send", { to: "approved" })).toBe("store_unavailable");
    for (const act of [() => operator.kill("main"), () => operator.resumeAll()]) {
      await expect(act()).rejects.toThrow(`has moved to ${target}`);
    }
    for (const args of [["cancel"], ["copy", `${target}2`]]) {
      expect(await site.run(["store", ...args])).toMatchObject({ code: 1, stderr: expect.stringMatching("for good") });
    }
    expect(existsSync(`${target}2`)).toBe(false);
    await site.ok("verify");
    await expectHandedOver(world, target);
    openDatabase(site.state).exec("UPDATE rows SET body = json_remove(body, '$.moved') WHERE kind = 'gate'");
    expect((await site.run(["verify"])).stdout).toMatch("no longer holds this `move`");
  });

  test("keeps a pause of everything, and loses no record of a writer that runs meanwhile", async () => {
    const { site, target, at, operator, records } = await scene();
    const worker = fork(
      join(import.meta.dirname, "../../ledger/worker.ts"),
      [site.policy, "busy", "read", "{}", "repeat"],
      {
        env: site.env,
        execArgv: ["--import", "tsx"],
      },
    );
    onTestFinished(() => worker.kill());
    const said = [];
    worker.on("message", (message) => {
      if (said.push(message) < 3) worker.send("go");
    });
    await until(() => said.includes("busy"));
    await site.ok("store", "backup", "backup");
    await site.ok("store", "copy", target);
    expect(await until(() => said[3])).toBe("store_unavailable");
    const there = await at(target);
    expect(await there.operator.verify(await operator.checkpoint())).toMatchObject({ ok: true });
    expect((await records({ run: "busy" })).length).toBeGreaterThan(2);

    await there.operator.pauseAll();
    await move(target, `${target}2`, { by: "olive", home: target });
    expect(await (await at(`${target}2`)).sendAs("main", "read")).toBe("paused");
  });

  test("never writes over a ledger, itself included, and copies no fault unasked", async () => {
    const { site, send, target, at } = await scene();
    await at(target);
    for (const place of [target, site.state]) {
      expect((await site.run(["store", "copy", place])).stderr).toMatch(
        "holds a ledger, and none is ever written over",
      );
    }
    openDatabase(site.state).exec("UPDATE records SET body = replace(body, 'Zo', 'Jo')");
    expect((await site.run(["store", "copy", `${target}2`])).stderr).toMatch("The ledger is not intact");
    expect(await send("read")).toBe("allow");
    expect(await site.ok("store", "copy", `${target}2`, "--with-faults")).toMatch("does not match its hash");
  });

  /** Stops a move dead before its nth transaction, as a crash would. */
  async function interrupt({ site, target }, step) {
    const { transact } = Ledger.prototype;
    let count = 0;
    const spy = vi.spyOn(Ledger.prototype, "transact").mockImplementation(function (rule) {
      return ++count < step ? transact.call(this, rule) : Promise.reject(new Error("crash"));
    });
    await expect(move(site.state, target, { by: "olive", home: site.state })).rejects.toThrow("crash");
    spy.mockRestore();
  }

  test.each([
    [1, "before the original is closed"],
    [2, "once the copy is loaded"],
    [3, "before the copy is opened"],
  ])("is finished by running it again after a crash at step %i, %s", async (step) => {
    const world = await scene();
    const { site, send, target, at } = world;
    await interrupt(world, step);
    expect(await send("read")).toBe(step === 1 ? "allow" : "store_unavailable");
    if (step > 1) {
      expect(await (await at(target)).sendAs("main", "read")).toBe("store_unavailable");
      const env = { ...site.env, GATELATCH_HOME: target };
      for (const args of [["cancel"], ["copy", `${target}2`], ["copy", target]]) {
        expect((await site.run(["store", ...args], { env })).stderr).toMatch("copy of an unfinished move");
      }
    }
    await site.ok("store", "copy", target);
    await expectHandedOver(world, target);
  });

  test("can be cancelled after a crash, and the copy then never opens", async () => {
    const world = await scene();
    const { site, target } = world;
    await interrupt(world, 2);
    expect(await site.ok("store", "cancel")).toMatch("open again");
    await expectHandedOver(world, site.state);
    expect((await site.run(["store", "copy", target])).stderr).toMatch("holds the copy from an unfinished move");
  });
});

describe("store backup and restore", () => {
  test("a restored ledger spends no approval again, and revives no run by itself", async () => {
    const { site, send, operator, at, target, file } = await scene();
    await site.ok("store", "backup", file);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(await send("send", { to: "approved" })).toBe("allow");
    await operator.kill("main");
    expect(await site.ok("store", "restore", file, "--to", target)).toMatch(/gate is paused.*1 run alive then: main/s);

    const { sendAs, operator: restored } = await at(target);
    expect([await sendAs("main", "read"), await sendAs("new", "read")]).toEqual(["paused", "paused"]);
    await restored.resumeAll();
    expect([await sendAs("main", "read"), await sendAs("new", "read")]).toEqual(["paused", "allow"]);
    await restored.resume("main");
    expect([
      await sendAs("main", "send", { to: "approved" }),
      await sendAs("main", "send", { to: "rejected" }),
      await sendAs("main", "mail"),
      await sendAs("main", "pay", { amount: 41 }),
      await sendAs("main", "read", { path: join(site.workspace, "token") }),
      await sendAs("dead", "read"),
    ]).toEqual(["needs_human", "rejected", "needs_human", "budget_exceeded", "gate_protected", "killed"]);
    expect((await restored.credentials()).map(({ role, state }) => `${role} ${state}`)).toEqual([
      "operator revoked",
      "workload live",
    ]);
    expect(await restored.verify()).toMatchObject({ ok: true });
  });

  test("a backup of a ledger that has moved can be restored, and --trust-runs pauses only the gate", async () => {
    const { site, at, target, file } = await scene();
    await site.ok("store", "copy", `${target}-lost`);
    await site.ok("store", "backup", file);
    await site.ok("store", "restore", file, "--to", target, "--trust-runs");
    const { sendAs, operator } = await at(target);
    expect(await sendAs("main", "read")).toBe("paused");
    await operator.resumeAll();
    expect([await sendAs("main", "read"), await sendAs("main", "send", { to: "approved" })]).toEqual([
      "allow",
      "needs_human",
    ]);
  });

  test("nothing is written over, and a damaged backup makes no ledger", async () => {
    const { site, target, file } = await scene();
    await site.ok("store", "backup", file);
    const text = readFileSync(file, "utf8");
    expect((await site.run(["store", "backup", file])).stderr).toMatch("exists");
    expect((await site.run(["store", "restore", file])).stderr).toMatch("holds a ledger");
    for (const [damaged, problem] of [
      [text.slice(0, text.lastIndexOf("{")), "is cut short"],
      [text.slice(0, -200), "cannot be read"],
      [text.replace('\\"60\\"', '\\"10\\"'), "does not match its digest"],
      [text + text, "stands after its end"],
      [text.replace(":1,", ":2,"), "newer format"],
      ["SQLite format 3", "is not what"],
    ]) {
      writeFileSync(file, damaged);
      expect((await site.run(["store", "restore", file, "--to", target])).stderr).toMatch(problem);
    }
    const env = { ...site.env, GATELATCH_HOME: target };
    expect((await site.run(["store", "backup", "other"], { env })).stderr).toMatch("There is no ledger");
    expect(existsSync(target)).toBe(false);
  });

  test("a ledger with faults is backed up as evidence, and restored only if asked", async () => {
    const { site, target, file } = await scene();
    openDatabase(site.state).exec("UPDATE records SET body = replace(body, 'Zo', 'Jo')");
    expect(await site.run(["store", "backup", file])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching("NOT intact"),
    });
    expect((await site.run(["store", "restore", file, "--to", target])).stderr).toMatch("The backup is not intact");
    await site.ok("store", "restore", file, "--to", target, "--with-faults");
  });
});

describe.skipIf(process.platform === "win32")("nothing half made is left", () => {
  const start = ({ env, workspace }, script, ...args) =>
    execFile("sh", ["-c", `${script}; exec "$@"`, "sh", process.execPath, CLI, "store", ...args], {
      env,
      cwd: workspace,
    });

  test("by a disk that fills", async () => {
    const { site, grow, send, target } = await scene();
    await grow(5000);
    await site.ok("store", "backup", "whole");
    openDatabase(site.state).exec("PRAGMA wal_checkpoint(TRUNCATE)");
    const before = readdirSync(site.workspace);
    for (const args of [
      ["backup", "part"],
      ["restore", "whole", "--to", target],
      ["copy", target],
    ]) {
      const [code] = await once(start(site, "ulimit -f 1000", ...args), "exit");
      expect([code, readdirSync(site.workspace), await holdsLedger(target)]).toEqual([1, before, false]);
    }
    expect(await send("read")).toBe("allow");
    await site.ok("store", "copy", target);
  });

  test("by kill -9", async () => {
    const world = await scene();
    const { site, grow, target, file } = world;
    await grow(30_000);
    async function killWhen(condition, ...args) {
      const child = start(site, ":", ...args);
      await until(condition);
      child.kill("SIGKILL");
      await once(child, "exit");
    }
    const drafts = () => readdirSync(site.workspace).filter((name) => name.includes("unfinished"));
    await killWhen(() => drafts().length > 0, "backup", file);
    expect(existsSync(file)).toBe(false);
    await site.ok("store", "backup", file);
    expect(drafts()).toEqual([]);

    await killWhen(() => statSync(join(target, "ledger.db-wal"), { throwIfNoEntry: false })?.size > 0, "copy", target);
    await site.ok("store", "copy", target);
    await expectHandedOver(world, target);
  });
});

test.each([
  ["copy", `postgress://gate:${PASSWORD}@db/gate`],
  ["copy", `host=db password=${PASSWORD}`],
  ["copy", `gate:${PASSWORD}@db/gate`],
  ["backup", `postgres://gate:${PASSWORD}@db/gate`],
  ["copy", "target", `--to=postgres://gate:${PASSWORD}@db/gate`],
  [`postgres://gate:${PASSWORD}@db/gate`],
  ["copy", "env:UNSET"],
])("`store %s %s` is bad usage, and shows no password", async (...args) => {
  const { site } = await createGate();
  const { code, stdout, stderr } = await site.run(["store", ...args]);
  expect([code, (stdout + stderr).includes(PASSWORD), readdirSync(site.workspace)]).toEqual([
    2,
    false,
    ["gatelatch.yaml"],
  ]);
});

describe("with Postgres", () => {
  const postgres = usePostgres();

  test("a ledger moves there and back, and is backed up and restored there, with no password shown or kept", async () => {
    const world = await scene();
    const { site, target, file, at } = world;
    const [url, second] = [await postgres().createDatabase(), await postgres().createDatabase()];
    const rows = await rowsAt(site.state);
    await site.ok("checkpoint", "--out", "saved");
    site.env.TARGET = url;
    const output = [await site.ok("store", "copy", "env:TARGET"), (await site.run(["kill", "main"])).stderr];
    expect(await rowsAt(url)).toEqual(rows);

    site.env.GATELATCH_STORE = url;
    output.push(await site.ok("verify", "--checkpoint", "saved"), await site.ok("store", "backup", file, "--json"));
    output.push(readFileSync(file, "utf8"), await site.ok("store", "restore", file, "--to", second));
    output.push((await site.run(["store", "copy", second])).stderr, await site.ok("store", "copy", target));
    expect(output.join("")).toMatch("holds a ledger");
    expect(output.join("")).not.toMatch(PASSWORD);
    expect(await rowsAt(target)).toEqual(rows);
    expect(await (await at(url)).sendAs("main", "send", { to: "approved" })).toBe("store_unavailable");
    expect(await (await at(second)).sendAs("main", "read")).toBe("paused");
    await expectHandedOver(world, target);
  });

  test("a database that cannot be reached leaves the ledger open", async () => {
    const { site, send } = await scene();
    const url = await postgres().createDatabase();
    await postgres().stop();
    const { code, stderr } = await site.run(["store", "copy", url]);
    expect([code, stderr.includes(PASSWORD), await send("read")]).toEqual([1, false, "allow"]);
  });
});
