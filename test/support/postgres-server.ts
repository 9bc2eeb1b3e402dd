import { execFile } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const VERSIONS = "/usr/lib/postgresql";
const NOBODY = 65534;
export const PASSWORD = "correct-horse-7";

/** The folder that the variable of this name gives, or else the newest of Debian's installations, if there is one. */
export const POSTGRES_BIN =
  process.env.POSTGRES_BIN ||
  (existsSync(VERSIONS) ? readdirSync(VERSIONS) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(VERSIONS, version, "bin"))
    .find((folder) => existsSync(join(folder, "initdb")));

export const NO_POSTGRES = "PostgreSQL is not installed: run `apt-get install postgresql`.";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await once(server.close(), "close");
  return port;
}

/** A PostgreSQL server of its own, in a temporary folder, on loopback. Benchmarks use it too. */
export async function startPostgres(settings: Record<string, string> = {}) {
  if (!POSTGRES_BIN) throw new Error(NO_POSTGRES);
  const bin = POSTGRES_BIN;
  const folder = mkdtempSync(join(tmpdir(), "gatelatch-postgres-"));
  const data = join(folder, "data");
  // PostgreSQL will not run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(join(bin, program), args, { ...user, cwd: folder, env: { LC_ALL: "C" } })).stdout;

  writeFileSync(join(folder, "password"), PASSWORD);
  await run("initdb", "-D", data, "-U", "gate", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync");
  const port = await freePort();
  const all = { listen_addresses: "127.0.0.1", port, unix_socket_directories: "", ...settings };
  for (const [name, value] of Object.entries(all))
    appendFileSync(join(data, "postgresql.conf"), `${name} = '${value}'\n`);

  const urlOf = (database: string) => `postgres://gate:${PASSWORD}@127.0.0.1:${port}/${database}`;
  let databases = 0;
  const server = {
    folder,
    data,
    port,
    /** Runs one of PostgreSQL's programs, such as `pgbench`, and gives its output. */
    run,
    /** Gives the last statement's rows, one a line, with `|` between columns. */
    sql: async (url: string, script: string) =>
      (await run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", script, url)).trim(),
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `ledger${++databases}`;
      await server.sql(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** Does nothing if it is running. */
    async start() {
      if (!existsSync(join(data, "postmaster.pid"))) await run("pg_ctl", "start", "-D", data, "-l", "log");
    },
    /** `immediate` is a crash: the next start recovers from the write-ahead log. */
    async stop(mode: "fast" | "immediate" = "fast") {
      if (existsSync(join(data, "postmaster.pid"))) await run("pg_ctl", "stop", "-D", data, "-m", mode);
    },
    async restart(mode: "fast" | "immediate" = "fast") {
      await server.stop(mode);
      await server.start();
    },
    async remove() {
      await server.stop("immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}

export type PostgresServer = Awaited<ReturnType<typeof startPostgres>>;
