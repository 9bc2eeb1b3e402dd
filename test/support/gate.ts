import { createRequire } from "node:module";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { tableResolver } from "../../src/gate/dns.ts";
import { Gatekeeper } from "../../src/gate/gatekeeper.ts";
import { LocalGate } from "../../src/gate/local-gate.ts";
import { Operator } from "../../src/gate/operator.ts";
import { codesOf, createSite } from "./site.ts";

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

const Database = createRequire(import.meta.url)("libsql");

/** The ledger's file, as another program would open it. */
export function openDatabase(state) {
  const database = new Database(join(state, "ledger.db"));
  onTestFinished(() => database.close());
  return database;
}

/**
 * A site whose gate runs in this process, by a clock that moves only when told. The operator has a connection of
 * its own, as it has in life. Asks are answered at once unless the policy says otherwise.
 */
export async function createGate(policy = {}, hosts = {}) {
  const complete = (rules) => (typeof rules === "string" ? rules : { approvals: { wait: "0s" }, ...rules });
  const site = createSite(complete(policy));
  const clock = { now: Date.now() };
  const lookedUp = [];

  async function connect() {
    const resolver = (names) => {
      lookedUp.push(...names);
      return tableResolver(hosts)(names);
    };
    const keeper = await Gatekeeper.open({ home: site.state, clock: () => clock.now, resolver });
    onTestFinished(() => keeper.close());
    return keeper;
  }

  const keeper = await connect();
  const operator = new Operator((await connect()).ledger, "olive");

  /** `policy` gives the run a file of its own. */
  async function joinRun(run, { policy, via = keeper, ...options } = {}) {
    const path = policy ? site.setPolicy(complete(policy), join(site.workspace, `${run}.yaml`)) : site.policy;
    const gate = await LocalGate.join(via, { run, policy: { path }, ...options });
    onTestFinished(() => gate.close());
    const decide = async (tool, args = {}, rest = {}) => (await gate.admit({ tool, args, ...rest })).decision;
    /** `allow`, or the codes that stood in the way. */
    const send = async (...call) => {
      const decision = await decide(...call);
      return decision.verdict === "allow" ? "allow" : codesOf(decision).join(" ");
    };
    return { gate, decide, send };
  }

  return {
    site,
    keeper,
    operator,
    lookedUp,
    connect,
    join: joinRun,
    ...(await joinRun("main")),
    now: () => new Date(clock.now),
    pass(milliseconds) {
      clock.now += milliseconds;
    },
    edit: (rules, path) => site.setPolicy(complete(rules), path),
    async records(filter) {
      const records = [];
      for await (const page of operator.log(filter)) records.push(...page.map(({ record }) => record));
      return records;
    },
  };
}
