import { EventEmitter, once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { CLI, createSite, jsonLines } from "../support/site.ts";
import { createDoors, GONE, issueToken, unrecorded } from "./doors.ts";
import { dice, IS_LONG, report, SEED, TIMEOUT, tally } from "./support.ts";

const KILLS_EACH = IS_LONG ? 200 : 3;
const BUDGET = IS_LONG ? 5000 : 60;
const POLICY = {
  tools: { work: "allow", deploy: "ask", pay: { action: "allow", spend: { cap: "args.amount" } } },
  budgets: { cap: { limit: BUDGET, per: "day" } },
  run: { halt: "off" },
  approvals: { wait: "0s", expires: "1d" },
};

/** Five kinds of process on one ledger, each started again as soon as it has been killed. */
class Storm {
  kills = [];
  answers = [];
  /** The reasons of the operator's commands that succeeded. */
  done = [];
  longestLog = 0;
  marks = 0;
  dice = dice(SEED);

  constructor(site, doors) {
    Object.assign(this, { site, doors });
  }

  async run() {
    const lanes = {
      proxy: () => this.lasting(this.doors.open.proxy(this.dice.pick(["agent", "victim"]))),
      library: () => this.lasting(this.doors.open.library(this.dice.pick(["agent", "victim"]))),
      sidecar: () => this.lasting(this.doors.open.sidecar()),
      hook: () => this.hook(),
      command: () => this.command(),
    };
    const play = async ([kind, live]) => {
      for (let kills = 0; kills < KILLS_EACH; ) {
        const [, signal] = await live();
        this.longestLog = Math.max(this.longestLog, this.logSize());
        if (signal !== "SIGKILL") continue;
        this.kills.push(kind);
        kills++;
      }
    };
    await Promise.all(Object.entries(lanes).map(play));
  }

  /** Most are killed at full tilt, and the rest as they open the ledger. */
  async lasting(door) {
    let callsLeft = 1 + this.dice.below(400);
    const progress = new EventEmitter();
    const callers = Array.from({ length: 8 }, async () => {
      while ((await this.call(door)) !== GONE) if (--callsLeft === 0) progress.emit("due");
    });
    if (this.dice.below(5) === 0) await this.opening(door);
    else await Promise.race([once(progress, "due"), door.exited]).then(() => sleep(this.dice.below(20)));
    expect(door.child.kill("SIGKILL"), door.stderr).toBe(true);
    await Promise.all(callers);
    return door.exited;
  }

  async hook() {
    const door = this.doors.open.hook();
    await Promise.all([this.call(door), this.cutShort(door)]);
    return door.exited;
  }

  async command() {
    const reason = `reason-${this.marks++}`;
    const choice = this.dice.pick(["approve", "approve", "approve", "kill", "restart", "restart", "clip"]);
    const [request] = choice === "approve" ? await this.site.rows("pending") : [];
    const words = {
      approve: ["approve", request?.id ?? "none"],
      kill: ["kill", "victim", "--reason", reason],
      restart: ["restart", "victim"],
      clip: ["clip", "agent", "unused", "--reason", reason],
    }[choice];
    const command = this.doors.start([CLI, ...words]);
    command.child.stdout.resume();
    await this.cutShort(command);
    const [code] = await command.exited;
    if (code === 0 && choice !== "restart") this.done.push(request?.id ?? reason);
    return command.exited;
  }

  async cutShort(started) {
    await this.opening(started);
    if (this.dice.below(3) > 0) started.child.kill("SIGKILL");
  }

  /** A short process spends most of its life in starting Node, so this waits until it has the ledger open. */
  async opening({ child }) {
    while (child.exitCode === null && !hasOpened(child.pid)) await sleep(2);
    await sleep(this.dice.below(30));
  }

  async call(door) {
    const mark = `mark-${this.marks++}`;
    const [tool, args] = this.dice.pick([
      ...Array(6).fill(["work", { mark, padding: "x".repeat(this.dice.below(2000)) }]),
      ["pay", { mark, amount: 1 + this.dice.below(3) }],
      ["deploy", { mark: `deploy-${this.dice.below(3)}` }],
    ]);
    const said = await door.call(tool, args);
    this.answers.push(said);
    return said;
  }

  logSize() {
    return statSync(join(this.site.state, "ledger.db-wal"), { throwIfNoEntry: false })?.size ?? 0;
  }
}

function hasOpened(pid) {
  try {
    return readFileSync(`/proc/${pid}/maps`, "utf8").includes("ledger.db-shm");
  } catch {
    return true;
  }
}

function allowedAfterKill(records) {
  const dead = new Set();
  return records.filter(({ kind, chain, verdict }) => {
    if (kind === "kill") dead.add(chain);
    return verdict === "allow" && dead.has(chain);
  });
}

test.runIf(process.platform === "linux")(
  "kill -9 of any process, at any moment, loses nothing that it acted on or reported",
  async () => {
    const site = createSite(POLICY);
    const doors = createDoors(site, { token: await issueToken(site) });
    const storm = new Storm(site, doors);
    await storm.run();

    const [records, effects] = [jsonLines(await site.ok("log", "--json")), doors.effects()];
    const [deploys, approvals] = [
      effects.filter(({ tool }) => tool === "deploy").length,
      records.filter(({ kind }) => kind === "approve").length,
    ];
    const paid = effects.reduce((sum, { args }) => sum + (args.amount ?? 0), 0);
    const acts = new Set(records.flatMap(({ kind, request, reason }) => (kind === "approve" ? request : reason)));
    const { kills, answers, done, longestLog } = storm;
    const counts = { records: records.length, effects: effects.length, approvals, deploys, paid, acts: done.length };
    report("kills", { ...tally(kills), ...counts, longestLog, answers: tally(answers) });

    expect(effects.length).toBeGreaterThan(0);
    expect(unrecorded(effects, records)).toEqual([]);
    expect(done.filter((act) => !acts.has(act))).toEqual([]);
    expect(allowedAfterKill(records)).toEqual([]);
    expect(deploys).toBeLessThanOrEqual(approvals);
    expect(paid).toBeLessThanOrEqual(BUDGET);
    const usual = ["allow", GONE, "needs_human", "budget_exceeded", "killed"];
    expect(Object.keys(tally(answers)).filter((said) => !usual.includes(said))).toEqual([]);
    expect(longestLog).toBeLessThan(32 << 20);
    expect(await site.rows("verify")).toMatchObject([{ ok: true }]);
  },
  TIMEOUT,
);
