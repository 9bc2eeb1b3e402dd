import { execFileSync } from "node:child_process";
import { appendFileSync, chownSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { inheritedEnvironment } from "../../../src/gate/environment.ts";
import { showPlace } from "../../../src/stores/open.ts";
import { Database } from "../../../src/stores/postgres/database.ts";
import { migrate } from "../../../src/stores/postgres/migrate.ts";
import { createMachine } from "../../cli/setup/support.ts";
import { PASSWORD, usePostgres } from "../../support/postgres.ts";
import { createSite } from "../../support/site.ts";
import { appendNext, sessionAt, storeAt } from "./support.ts";

const postgres = usePostgres({ fsync: "off" });
const BASH = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } };

test("the library, a hook and commands on separate machines share one ledger, and each exits by itself", async () => {
  const url = await postgres().createDatabase();
  const [agent, desk] = [createSite({ tools: { read: "allow" } }), createSite()];
  agent.env.GATELATCH_STORE = url;
  mkdirSync(desk.state, { mode: 0o700 });
  writeFileSync(join(desk.state, "store.url"), `\ufeff${url}\r\n`);
  const program = `import { openGate } from "${pathToFileURL(join(inject("dist"), "lib/index.mjs"))}";
    const gate = await openGate({ policy: "gatelatch.yaml", run: "app" });
    console.log(await gate.guard("read", () => "ran")({}).catch(({ decision }) => decision.violations[0].code));`;
  const runProgram = () =>
    execFileSync(process.execPath, ["--input-type=module", "-e", program], { env: agent.env, cwd: agent.workspace });
  expect(String(runProgram())).toBe("ran\n");
  await desk.ok("kill", "app");
  expect(String(runProgram())).toBe("killed\n");

  const call = { ...BASH, session_id: "s", cwd: agent.workspace };
  await agent.run(["hook", "claude", "--policy", agent.policy], { input: JSON.stringify(call) });
  const records = await desk.rows("log");
  expect(records.filter(({ verdict }) => verdict).map(({ tool, verdict }) => `${tool} ${verdict}`)).toEqual([
    "read allow",
    "read deny",
    "shell deny",
  ]);
  expect(records.filter(({ kind }) => kind === "outcome")).toHaveLength(1);
  expect(await desk.rows("verify")).toMatchObject([{ ok: true }]);
  const kept = readdirSync(agent.state, { recursive: true }).map((name) => join(agent.state, name));
  expect(kept.filter((path) => path.endsWith(".db"))).toEqual([]);
  expect(kept.filter((path) => statSync(path).isFile() && readFileSync(path).includes(PASSWORD))).toEqual([]);
});

test("set-up saves the database for hosts, and the doctor says when it has not", async () => {
  const machine = createMachine();
  await machine.ok("setup", "claude", "--yes");
  machine.env.GATELATCH_STORE = await postgres().createDatabase();
  expect((await machine.doctor("claude")).shell).toMatchObject({ status: "open" });
  expect(await machine.ok("setup", "claude", "--yes")).not.toContain(PASSWORD);
  expect((await machine.doctor("claude")).shell).toMatchObject({ status: "gated" });
  expect(await machine.rows("status")).toEqual([]);
  await machine.ok("pause", "--all");
  const [{ command }] = machine.json(".claude/settings.json").hooks.PreToolUse[0].hooks;
  const { stdout, stderr } = await machine.fire(command, BASH);
  expect(stdout + stderr).toContain("Every run is paused");
  expect(JSON.stringify(machine.snapshot())).not.toContain(PASSWORD);
});

test.each([
  ["postgres://gate@db.example/gate", undefined],
  ["postgres://gate:s%40me@db.example/gate", undefined],
  ["postgres://gate:other@db.example/gate", "s@me"],
  ["", "s@me"],
])("with the store `%s`, a child's PGPASSWORD is %s", (store, inherited) => {
  vi.stubEnv("GATELATCH_HOME", createSite().state).stubEnv("GATELATCH_STORE", store).stubEnv("PGPASSWORD", "s@me");
  const { GATELATCH_STORE, PGPASSWORD } = inheritedEnvironment();
  vi.unstubAllEnvs();
  expect([GATELATCH_STORE, PGPASSWORD]).toEqual([undefined, inherited]);
});

test.each([
  ["a wrong password", (url) => url.replace(PASSWORD, "sesame-9"), 1, /password authentication failed/],
  ["no password", (url) => url.replace(`:${PASSWORD}`, ""), 1, /needs a password/],
  ["a database that does not exist", (url) => `${url}x`, 1, /does not exist/],
  ["a password with a `/`", (url) => url.replace(PASSWORD, "12/sesame"), 2, /%2F/],
  ["a password with a `#`", (url) => url.replace(PASSWORD, "#sesame"), 2, /%23/],
  ["a mistyped `sslmode`", (url) => `${url}?sslmode=required`, 2, /must be one of/],
  ["TLS that the server lacks", (url) => `${url}?sslmode=require`, 1, /does not support SSL/],
  ["another scheme", (url) => url.replace("postgres", "mysql"), 2, /GATELATCH_STORE must hold/],
])("%s is explained without the password", async (_, spoil, exit, message) => {
  const site = createSite();
  site.env.GATELATCH_STORE = spoil(await postgres().createDatabase());
  const { code, stdout, stderr } = await site.run(["status"]);
  expect([code, stdout, stderr]).toEqual([exit, "", expect.stringMatching(message)]);
  expect(stderr).not.toMatch(new RegExp(`sesame|${PASSWORD}`));
});

test.each([
  ["postgresql://u:p%40ss@db.example:6432/gate?password=x", "postgres://db.example:6432/gate"],
  ["postgres://u:p@ss@db.example/gate", "postgres://db.example/gate"],
  ["postgres://u:1?ss@db.example/gate", "postgres://…"],
  ["postgres://u:pass@/gate?host=/run/postgresql", "postgres:///run/postgresql/gate"],
  ["/var/lib/gatelatch", "/var/lib/gatelatch"],
])("%s is shown as %s", (place, shown) => expect(showPlace(place)).toBe(shown));

test("a role that owns nothing but its schema is enough, and a database that is not UTF-8 is refused", async () => {
  const url = await postgres().createDatabase();
  await postgres().sql(url, "CREATE ROLE node LOGIN PASSWORD 'a b@/+%'; CREATE SCHEMA gatelatch AUTHORIZATION node");
  const store = await storeAt(url.replace(`gate:${PASSWORD}`, `node:${encodeURIComponent("a b@/+%")}`));
  expect([await store.transact(appendNext("c")), await store.lastPosition(), await store.faults()]).toEqual([1, 1, []]);
  await postgres().sql(url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
  await expect(storeAt(url.replace(/\w+$/, "latin"))).rejects.toThrow(/ENCODING 'UTF8'/);
});

test("a connection that loses its prepared statements, as behind a pooler, is a refusal that says so", async () => {
  const database = new Database(await postgres().createDatabase());
  onTestFinished(() => database.close());
  await migrate(database, false);
  const using = database.use("admissions", async (session) => {
    await session.call("revision", []);
    await session.rows("DEALLOCATE ALL");
    await session.call("revision", []);
  });
  await expect(using).rejects.toThrow(/behind a pooler.*session mode/);
});

test("TLS is as the URL says", async () => {
  const { data, folder } = postgres();
  const certify = (name) => {
    const [key, certificate] = [join(folder, `${name}.key`), join(folder, `${name}.crt`)];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test";
    const names = "subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...request.split(" "), "-addext", names, "-keyout", key, "-out", certificate], {
      stdio: "ignore",
    });
    chownSync(key, statSync(data).uid, statSync(data).gid);
    return certificate;
  };
  const [own, stranger] = [certify("server"), certify("stranger")];
  appendFileSync(
    join(data, "postgresql.conf"),
    "ssl = on\nssl_cert_file = '../server.crt'\nssl_key_file = '../server.key'\n",
  );
  await postgres().restart();
  const url = await postgres().createDatabase();
  const sql = await sessionAt(url);
  let count = 0;
  async function security(options, at = url) {
    const name = `node${count++}`;
    await storeAt(`${at}?application_name=${name}&${options}`);
    const [[ssl]] = await sql(
      "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = $1",
      [name],
    );
    return ssl;
  }
  const modes = ["", "sslmode=require", `sslmode=verify-full&sslrootcert=${own}`, "sslmode=disable"];
  for (const mode of modes) expect(await security(mode), mode).toBe(mode !== "sslmode=disable");
  for (const mode of ["sslmode=verify-full", "sslrootcert=system", `sslmode=require&sslrootcert=${stranger}`]) {
    await expect(security(mode), mode).rejects.toThrow(/certificate/);
  }
  const byName = url.replace("127.0.0.1", "localhost");
  expect(await security(`sslmode=verify-ca&sslrootcert=${own}`, byName)).toBe(true);
  await expect(security(`sslmode=verify-full&sslrootcert=${own}`, byName)).rejects.toThrow(/altnames/);
});
