import { expect, test } from "vitest";
import { CARELESS_SERVER, runChaos } from "../../../bench/chaos.ts";
import { usePostgres } from "../../support/postgres.ts";
import { CLI } from "../../support/site.ts";

const postgres = usePostgres({ ...CARELESS_SERVER, fsync: "off" });

test("three sidecars keep every promise while one is killed and the database crashes and restarts", async () => {
  const { seen, broken } = await runChaos(postgres(), CLI, 3, 7);
  expect(broken).toEqual({
    "approvals spent twice": 0,
    "budgets passed": 0,
    "admitted after a kill": 0,
    "effects with no record": 0,
    "faults in the chains": 0,
  });
  expect(seen).toMatchObject({ approvals: 12, kills: 3 });
  expect(seen["approvals used"]).toBeGreaterThan(0);
  expect(seen.unanswered).toBeGreaterThan(0);
}, 180_000);
