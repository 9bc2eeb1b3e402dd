import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Operator } from "../src/gate/operator.ts";
import { Ledger } from "../src/ledger/ledger.ts";
import { type PostgresServer, startPostgres } from "../test/support/postgres-server.ts";
import { type FleetNode, withFleet } from "./support/fleet.ts";
import { CLI, inScratchFolder } from "./support/measure.ts";

// Three sidecars on one database, under load, with one fault in each round. A call's effect is noted whenever a sidecar
// answers `allow`, and the promises are judged by those effects.

export const FAULTS = ["kill a node", "crash the database", "restart the database", "freeze a node"] as const;
/** A server that would lose the last ten seconds of commits in a crash, if the store let it. */
export const CARELESS_SERVER = { synchronous_commit: "off", wal_writer_delay: "10s" };

const WORKERS = 24;
const STEADY_RUNS = 4;
const BUDGET = 400;
const STALLED = 45_000;

interface Effect {
  run: string;
  tool: string;
  args: { id: string; amount?: number };
  seq: number;
  sentAt: number;
}

type Answer = { verdict?: string; seq?: number; request?: string; token?: string; violations?: { code: string }[] };

function policyFor(rounds: number): object {
  const each = <Value>(name: string, value: (round: number) => Value) =>
    Object.fromEntries(Array.from({ length: rounds }, (_, round) => [`${name}${round}`, value(round)]));
  return {
    version: 1,
    tools: {
      work: "allow",
      deploy: "ask",
      ...each("pay", (n) => ({ action: "allow", spend: { [`cap${n}`]: "args.amount" } })),
    },
    budgets: each("cap", () => ({ limit: BUDGET, per: "day" })),
    run: { halt: "off" },
    approvals: { wait: "0s" },
  };
}

async function until<Value>(what: string, look: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
  for (const deadline = performance.now() + STALLED; performance.now() < deadline; await sleep(5)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`The fleet stalled while waiting for ${what}.`);
}

class Storm {
  readonly effects: Effect[] = [];
  readonly killedAt = new Map<string, number>();
  unanswered = 0;
  approvals = 0;
  private readonly nodes: FleetNode[];
  private readonly server: PostgresServer;
  private readonly seed: number;
  private readonly tokens = new Map<string, string>();
  private draws = 0;
  private round = 0;
  /** The call that was last approved, which every worker then tries to make. */
  private approved: string | undefined;
  private isOverspent = false;
  private isOver = false;

  constructor(nodes: FleetNode[], server: PostgresServer, seed: number, operator: string) {
    this.nodes = nodes;
    this.server = server;
    this.seed = seed;
    this.tokens.set("operator", operator);
  }

  async run(rounds: number): Promise<void> {
    for (let run = 0; run < STEADY_RUNS; run++) await this.startRun(`steady${run}`);
    await this.startFamily(0);
    const workers = Array.from({ length: WORKERS }, () => this.work());
    try {
      for (let round = 0; round < rounds; round++) await this.playRound(round);
    } finally {
      this.isOver = true;
      await Promise.all(workers);
    }
  }

  private async playRound(round: number): Promise<void> {
    if (round > 0) await this.startFamily(round);
    [this.round, this.isOverspent] = [round, false];
    await this.progress(20 + this.draw(60));
    const approving = (async () => {
      for (let count = 0; count < 4; count++) await this.approve(`deploy-${round}-${count}`);
    })();
    await Promise.all([approving, this.kill(`victim${round}`), this.cause(FAULTS[round % FAULTS.length])]);
    await until("the budget to run out", () => this.isOverspent);
    // Every node has recovered by itself.
    for (const node of this.nodes)
      await until("a node", async () => (await this.call("steady0", "work", {}, node))?.seq);
  }

  private async cause(fault: (typeof FAULTS)[number] | undefined): Promise<void> {
    const node = this.anyNode();
    await this.progress(this.draw(20));
    if (fault === "kill a node") await node.kill().then(() => node.start());
    else if (fault === "freeze a node") {
      node.signal("SIGSTOP");
      // Long enough for the database to take back any locks that it holds.
      await sleep(2500);
      node.signal("SIGCONT");
    } else await this.server.restart(fault === "crash the database" ? "immediate" : "fast");
  }

  private async approve(id: string): Promise<void> {
    const request = await until("a request", async () => (await this.call("steady1", "deploy", { id }))?.request);
    this.approved = id;
    // Only this request is ever approved, however many the workers' calls go on to open.
    await until("an approval", async () => {
      const { status } = (await this.post("operator", `/v1/requests/${request}/approve`, {})) ?? { status: 500 };
      return status < 500;
    });
    this.approvals++;
    await this.progress(30);
  }

  private async kill(run: string): Promise<void> {
    await this.progress(this.draw(40));
    await this.insist(`/v1/runs/${run}/kill`, {});
    for (const name of [run, `${run}-child`]) this.killedAt.set(name, performance.now());
  }

  private async work(): Promise<void> {
    while (!this.isOver) {
      const { round, approved } = this;
      const steady = `steady${this.draw(STEADY_RUNS)}`;
      const choice = this.draw(5);
      if (choice === 0 && approved) await this.call("steady1", "deploy", { id: approved });
      else if (choice === 1) await this.call(`victim${round}${this.draw(2) ? "-child" : ""}`, "work", {});
      else if (choice === 2) {
        const answer = await this.call(steady, `pay${round}`, { amount: 1 + this.draw(9) });
        if (round === this.round && answer?.violations?.[0]?.code === "budget_exceeded") this.isOverspent = true;
      } else await this.call(steady, "work", {});
    }
  }

  private async call(run: string, tool: string, given: Partial<Effect["args"]>, node?: FleetNode) {
    const [args, sentAt] = [{ id: `call-${this.draws++}`, ...given }, performance.now()];
    const answer = (await this.post(run, "/v1/admit", { tool, args }, node))?.answer;
    if (answer?.verdict === "allow") this.effects.push({ run, tool, args, seq: answer.seq as number, sentAt });
    if (answer?.seq !== undefined) return answer;
    this.unanswered++;
    await sleep(20);
    return undefined;
  }

  private async startFamily(round: number): Promise<void> {
    await this.startRun(`victim${round}`);
    await this.startRun(`victim${round}-child`, `victim${round}`);
  }

  private async startRun(name: string, parent?: string): Promise<void> {
    await this.insist("/v1/runs", { name, parent });
    this.tokens.set(name, (await this.insist("/v1/credentials", { role: "workload", run: name })).token as string);
  }

  private insist(path: string, body: object): Promise<Answer> {
    return until(path, async () => {
      const reply = await this.post("operator", path, body);
      return reply?.status === 200 ? reply.answer : undefined;
    });
  }

  private async post(as: string, path: string, body: object, node = this.anyNode()) {
    const headers = { authorization: `Bearer ${this.tokens.get(as)}` };
    try {
      const response = await fetch(node.url + path, { method: "POST", headers, body: JSON.stringify(body) });
      return { status: response.status, answer: (await response.json()) as Answer };
    } catch {
      return undefined;
    }
  }

  private progress(effects: number): Promise<unknown> {
    const wanted = this.effects.length + effects;
    return until("calls to be allowed", () => this.effects.length >= wanted);
  }

  private anyNode(): FleetNode {
    return this.nodes[this.draw(this.nodes.length)] as FleetNode;
  }

  private draw(below: number): number {
    return Number.parseInt(hash("sha256", `${this.seed} ${this.draws++}`).slice(0, 8), 16) % below;
  }
}

async function judge({ effects, killedAt, approvals, unanswered }: Storm, operator: Operator) {
  const recorded = new Set<string>();
  const dead = new Set<string>();
  let recordedAfterKill = 0;
  for await (const page of operator.log()) {
    for (const { record } of page) {
      const { run = "", seq } = record;
      if (record.kind === "kill") dead.add(run).add(`${run}-child`);
      if (record.kind !== "decision" || record.verdict !== "allow") continue;
      recorded.add(`${run} ${seq} ${(record.args as Effect["args"]).id}`);
      if (dead.has(run)) recordedAfterKill++;
    }
  }
  const deploys = effects.filter(({ tool }) => tool === "deploy").map(({ args }) => args.id);
  const spent = new Map<string, number>();
  for (const { tool, args } of effects) spent.set(tool, (spent.get(tool) ?? 0) + (args.amount ?? 0));
  const afterKill = effects.filter(({ run, sentAt }) => sentAt > (killedAt.get(run) ?? Number.POSITIVE_INFINITY));
  return {
    seen: {
      effects: effects.length,
      unanswered,
      approvals,
      "approvals used": deploys.length,
      kills: killedAt.size / 2,
    },
    broken: {
      "approvals spent twice": deploys.length - new Set(deploys).size,
      "budgets passed": [...spent.values()].filter((amount) => amount > BUDGET).length,
      "admitted after a kill": afterKill.length + recordedAfterKill,
      "effects with no record": effects.filter(({ run, seq, args }) => !recorded.has(`${run} ${seq} ${args.id}`))
        .length,
      "faults in the chains": (await operator.verify()).faults.length,
    },
  };
}

/** The seed fixes the choices that are drawn. The order in which they meet is up to the machine. */
export function runChaos(server: PostgresServer, cli: string, rounds: number, seed: number) {
  return inScratchFolder(async (folder) => {
    const [store, policy] = [await server.createDatabase(), join(folder, "gatelatch.yaml")];
    writeFileSync(policy, JSON.stringify(policyFor(rounds)));
    return withFleet({ cli, folder, policy, store }, 3, async (nodes) => {
      const ledger = await Ledger.open(store);
      try {
        const operator = new Operator(ledger, "bench");
        const storm = new Storm(nodes, server, seed, (await operator.issueCredential({ role: "operator" })).token);
        await storm.run(rounds);
        return await judge(storm, operator);
      } finally {
        await ledger.store.close();
      }
    });
  });
}

export async function benchChaos(cli = CLI): Promise<object[]> {
  const server = await startPostgres(CARELESS_SERVER);
  try {
    const rows = [];
    for (const seed of [1, 2, 3]) {
      const { seen, broken } = await runChaos(server, cli, 40, seed);
      if (Object.values(broken).some((count) => count > 0)) process.exitCode = 1;
      rows.push({ seed, ...seen, ...broken });
    }
    return rows;
  } finally {
    await server.remove();
  }
}
