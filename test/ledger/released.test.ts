import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Operator } from "../../src/gate/operator.ts";
import { withLedger } from "../../src/ledger/places.ts";
import { openDatabase } from "../support/gate.ts";
import { createSite } from "../support/site.ts";

const fixture = (name) => join(import.meta.dirname, "released", name);
const CHECKPOINT = ["--checkpoint", fixture("checkpoint.txt")];
const madeAt = Date.parse(JSON.parse(readFileSync(fixture("checkpoint.txt"), "utf8")).at);

/** What an operator would have seen when the ledger was new. */
const stateAt = (place) =>
  withLedger(place, async (ledger) => {
    const operator = new Operator(Object.assign(ledger, { clock: () => madeAt }), "olive");
    return {
      runs: await operator.status(),
      pending: await operator.pending(),
      credentials: await operator.credentials(),
    };
  });

test("a ledger and a checkpoint of the first release open whole, verify, back up and move", async () => {
  const site = createSite();
  mkdirSync(site.state, { mode: 0o700 });
  openDatabase(site.state).exec(readFileSync(fixture("ledger.sql"), "utf8"));
  chmodSync(join(site.state, "ledger.db"), 0o600);

  expect(await site.ok("verify", ...CHECKPOINT)).toBe("Intact: 21 records in 4 chains, after 4 pruned.\n");
  const before = await stateAt(site.state);
  expect(before).toMatchObject({
    runs: [
      { run: "billing", approvals: [{ tool: "send" }], budgets: [{ left: "70.5" }, { left: "70.5" }] },
      { run: "child", clipped: ["read"], grants: [{ tool: "send" }] },
      { run: "dead", state: "killed" },
    ],
    pending: [{ args: { to: "pending" } }],
    credentials: [{ role: "workload", state: "live" }],
  });
  const log = await site.ok("log", "--json");

  await site.ok("store", "backup", "backup");
  await site.ok("verify", "backup", ...CHECKPOINT);
  const moved = join(site.root, "moved");
  await site.ok("store", "copy", moved);
  site.env.GATELATCH_HOME = moved;
  await site.ok("verify", ...CHECKPOINT);
  expect((await site.ok("log", "--json")).startsWith(log)).toBe(true);
  expect(await stateAt(moved)).toEqual(before);
});
