import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Operator } from "../src/gate/operator.ts";
import { Ledger } from "../src/ledger/ledger.ts";
import { type PostgresServer, startPostgres } from "../test/support/postgres-server.ts";
import { POLICY, TEXT } from "./support/calls.ts";
import { withFleet } from "./support/fleet.ts";
import { load, requestOf } from "./support/http-load.ts";
import { CLI, inScratchFolder, median, ratio } from "./support/measure.ts";

const CONNECTIONS = 48;
const ROUNDS = 5;
const REQUESTS = 10_000;
const PGBENCH_SECONDS = 2;
const ALLOWED = '"verdict":"allow"';
const CASES = [
  { nodes: 1, runs: 1, routing: "any node" },
  { nodes: 1, runs: 1000, routing: "any node" },
  { nodes: 3, runs: 1, routing: "any node" },
  { nodes: 3, runs: 1000, routing: "any node" },
  { nodes: 3, runs: 1000, routing: "by run" },
] as const;

/**
 * One admission as the database alone would make it, on the ledger's own tables and in one round trip: lock the gate,
 * the run, its credential and its chain, read those, and append a record of the same size.
 */
const ADMIT = `
  CREATE TABLE subjects AS SELECT row_number() OVER () AS number, body::json->>'runId' AS run, cell AS credential
  FROM gatelatch.rows WHERE kind = 'credential';
  CREATE UNIQUE INDEX ON subjects (number);
  CREATE TABLE records (LIKE gatelatch.records INCLUDING ALL);
  CREATE FUNCTION admit(wanted integer) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
  DECLARE
    subject subjects := (SELECT subjects FROM subjects WHERE number = wanted);
    cells text[] := ARRAY[E'r\\tgate\\tgate', E'r\\trun\\t' || subject.run, subject.credential];
    head record;
    made text := repeat('x', 330);
  BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(cell, 0)) FROM unnest(cells) AS cell;
    PERFORM pg_advisory_xact_lock(hashtextextended(subject.run, 0));
    PERFORM body FROM gatelatch.rows WHERE cell = ANY (cells);
    SELECT seq, hash INTO head FROM records WHERE chain = subject.run ORDER BY seq DESC LIMIT 1;
    INSERT INTO records (chain, seq, body, hash)
    VALUES (subject.run, coalesce(head.seq, 0) + 1, made, encode(sha256(concat(head.hash, made)::bytea), 'hex'));
  END $$`;

async function issueTokens(store: string, runs: number): Promise<string[]> {
  const ledger = await Ledger.open(store);
  const operator = new Operator(ledger, "bench");
  const issuing = Array.from({ length: runs }, (_, run) =>
    operator.issueCredential({ role: "workload", run: `run-${run}` }),
  );
  const issued = await Promise.all(issuing).finally(() => ledger.store.close());
  return issued.map(({ token }) => token);
}

async function pgbench(server: PostgresServer, store: string, runs: number): Promise<number> {
  const script = join(server.folder, "admit.sql");
  writeFileSync(script, `\\set run random(1, ${runs})\nSELECT admit(:run);\n`);
  const options = `-n -M prepared -c ${CONNECTIONS} -j 2 -T ${PGBENCH_SECONDS}`.split(" ");
  return Number(/^tps = ([\d.]+)/m.exec(await server.run("pgbench", ...options, "-f", script, store))?.[1]);
}

/** Sends each run's calls to one node. The calls take the runs in turn. */
async function loadByRun(urls: string[], requests: Buffer[], runs: number): Promise<number> {
  const shares = urls.map((_, node) => requests.filter((_, index) => (index % runs) % urls.length === node));
  const started = performance.now();
  await Promise.all(urls.map((url, node) => load([url], shares[node] ?? [], ALLOWED, CONNECTIONS / urls.length)));
  return (requests.length * 1000) / (performance.now() - started);
}

/** Recorded admissions over HTTP beside pgbench. They take turns, to share the noise. */
export function benchFleet(cli = CLI): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const policy = join(folder, "gatelatch.yaml");
    writeFileSync(policy, POLICY);
    const server = await startPostgres();
    async function measure({ nodes, runs, routing }: (typeof CASES)[number]): Promise<object> {
      const store = await server.createDatabase();
      const tokens = await issueTokens(store, runs);
      await server.sql(store, ADMIT);
      const requests = Array.from({ length: REQUESTS }, (_, index) =>
        requestOf({ tool: TEXT.tool, args: TEXT.argsOf(index) }, tokens[index % runs] as string),
      );
      return withFleet({ cli, folder, policy, store }, nodes, async (fleet) => {
        const urls = fleet.map(({ url }) => url);
        const admit = () =>
          routing === "by run" ? loadByRun(urls, requests, runs) : load(urls, requests, ALLOWED, CONNECTIONS);
        await admit();
        const rounds = [];
        for (let round = 0; round < ROUNDS; round++) {
          rounds.push({ bare: await pgbench(server, store, runs), gated: await admit() });
        }
        return {
          nodes,
          runs,
          routing,
          "pgbench /s": Math.round(median(rounds.map(({ bare }) => bare))),
          "admit /s": Math.round(median(rounds.map(({ gated }) => gated))),
          ratio: median(rounds.map(({ bare, gated }) => ratio(gated, bare))),
        };
      });
    }
    try {
      const rows = [];
      for (const each of CASES) rows.push(await measure(each));
      return rows;
    } finally {
      await server.remove();
    }
  });
}
