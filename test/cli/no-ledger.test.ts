import { spawn } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { usePostgres } from "../support/postgres.ts";
import { CLI, createSite, until } from "../support/site.ts";

const absence = (place) => `There is no ledger at ${place} yet.`;

test.each([
  ...["log", "status", "pending", "pins", "pins diff", "outcomes", "credential list"].map((line) => [
    `${line} --json`,
    0,
  ]),
  ["prune --before 90d", 0],
  ...["status a", "log --run a --follow", "pending --run a", "pins a", "watch --json --run a"].map((line) => [line, 1]),
  ...["checkpoint", "incident a", "learn", "kill a", "pause a", "approve 0123456789"].map((line) => [line, 1]),
])("`%s` says that there is no ledger, makes none, and exits with %i", async (line, code) => {
  const site = createSite();
  const stderr = expect.stringContaining(absence(site.state));
  expect(await site.run(line.split(" "))).toEqual({ code, stdout: "", stderr });
  expect(existsSync(site.state)).toBe(false);
});

test("verify fails where there is no ledger, and makes none", async () => {
  const site = createSite();
  expect(await site.run(["verify"])).toMatchObject({ code: 1, stdout: expect.stringContaining(absence(site.state)) });
  expect(JSON.parse((await site.run(["verify", "--json"])).stdout)).toMatchObject({ ok: false, records: 0 });
  expect(existsSync(site.state)).toBe(false);
});

test.each(["ledger.marker", "ledger.db-wal"])(
  "a ledger that has left only %s is lost, and not yet to come",
  async (name) => {
    const site = createSite();
    mkdirSync(site.state, { mode: 0o700 });
    writeFileSync(join(site.state, name), "");
    expect(await site.run(["status"])).toMatchObject({ code: 1, stderr: expect.stringContaining("is missing") });
  },
);

test("`log --follow` waits for the ledger, which `pause --all` makes", async () => {
  const site = createSite();
  const child = spawn(process.execPath, [CLI, "log", "--follow"], { env: site.env });
  onTestFinished(() => void child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  await until(() => output.includes("Waiting for one."));
  expect(existsSync(site.state)).toBe(false);
  expect(await site.run(["pause", "--all"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Making a new"),
  });
  await until(() => output.includes("#2  pause"));
});

describe("on Postgres", () => {
  const postgres = usePostgres();

  test("reading makes no schema and no state folder, and a dropped ledger is still refused", async () => {
    const site = createSite();
    const url = await postgres().createDatabase();
    site.env.GATELATCH_STORE = url;
    expect(await site.run(["status"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("no ledger at postgres://"),
    });
    expect((await site.run(["verify"])).code).toBe(1);
    expect(existsSync(site.state)).toBe(false);
    await expect(postgres().sql(url, "DROP SCHEMA gatelatch")).rejects.toThrow('schema "gatelatch" does not exist');
    await site.ok("pause", "--all");
    await site.ok("verify");
    await postgres().sql(url, "DROP SCHEMA gatelatch CASCADE");
    expect(await site.run(["status"])).toMatchObject({ code: 1, stderr: expect.stringContaining("is missing") });
  });
});
