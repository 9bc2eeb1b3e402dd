import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../../support/gate.ts";
import { usePostgres } from "../../support/postgres.ts";
import { startServe } from "../../support/sidecar.ts";
import { createSite } from "../../support/site.ts";

const postgres = usePostgres({ fsync: "off" });

/** A machine whose clock is five hours ahead of its database's, and an operator's credential for two. */
async function fastMachine() {
  const site = createSite();
  const [clock, token] = [join(site.root, "clock.cjs"), join(site.root, "token")];
  writeFileSync(clock, `const { now } = Date; Date.now = () => now() + ${5 * HOUR};`);
  Object.assign(site.env, { GATELATCH_STORE: await postgres().createDatabase(), NODE_OPTIONS: `-r ${clock}` });
  await site.ok("credential", "issue", "--role", "operator", "--expires", "2h", "--out", token);
  return { site, token };
}

test.each(["directly", "through a sidecar"])("ages and countdowns go by the database's clock, %s", async (way) => {
  const { site, token } = await fastMachine();
  if (way !== "directly") {
    const { url } = await startServe(site);
    Object.assign(site.env, { GATELATCH_URL: url, GATELATCH_TOKEN: readFileSync(token, "utf8").trim() });
  }
  expect(await site.ok("prune", "--before", "1h")).toMatch(/^Removed 0 records/);
  expect(await site.rows("log", "--since", "1h")).toMatchObject([{ kind: "create" }, { kind: "issue" }]);
  expect(await site.ok("credential", "list")).toMatch(/ 1h5\dm left/);
});

test("a restore revokes an operator's credential that has expired only by the machine's own clock", async () => {
  const { site } = await fastMachine();
  const backup = join(site.root, "backup.jsonl");
  await site.ok("store", "backup", backup);
  site.env.GATELATCH_STORE = await postgres().createDatabase();
  await site.ok("store", "restore", backup);
  expect(await site.rows("credential", "list")).toMatchObject([{ state: "revoked" }]);
});
