import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Operator } from "../src/gate/operator.ts";
import { Ledger } from "../src/ledger/ledger.ts";
import { type PostgresServer, startPostgres } from "../test/support/postgres-server.ts";
import { POLICY, TEXT } from "./support/calls.ts";
import { withFleet } from "./support/fleet.ts";
import { load, requestOf } from "./support/http-load.ts";
import { CLI, inScratchFolder, median, ratio, timed } from "./support/measure.ts";

const CONNECTIONS = 48;
const NODES = 3;
const RUNS = 1000;
const WARM_UP = 20_000;
const ROUNDS = 3;
const SECONDS = 2;
const ALLOWED = '"verdict":"allow"';
const CASES = [
  { nodes: 1, runs: 1, routing: "any node" },
  { nodes: 1, runs: RUNS, routing: "any node" },
  { nodes: NODES, runs: 1, routing: "any node" },
  { nodes: NODES, runs: RUNS, routing: "any node" },
  { nodes: NODES, runs: RUNS, routing: "by run" },
] as const;
type Case = (typeof CASES)[number];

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
  const options = `-n -M prepared -c ${CONNECTIONS} -j 2 -T ${SECONDS}`.split(" ");
  return Number(/^tps = ([\d.]+)/m.exec(await server.run("pgbench", ...options, "-f", script, store))?.[1]);
}

/** Admissions a second. Each call's run is drawn at random, as pgbench's is, and "by run" sends it to one node. */
async function admit(urls: string[], tokens: string[], routing: Case["routing"], count: number): Promise<number> {
  const runs = Array.from({ length: count }, () => randomInt(tokens.length));
  const requests = runs.map((run, index) =>
    requestOf({ tool: TEXT.tool, args: TEXT.argsOf(index) }, tokens[run] as string),
  );
  if (routing === "any node") return load(urls, requests, ALLOWED, CONNECTIONS);
  const shares = urls.map((_, node) => requests.filter((_, index) => (runs[index] as number) % urls.length === node));
  const took = await timed(() =>
    Promise.all(urls.map((url, node) => load([url], shares[node] ?? [], ALLOWED, CONNECTIONS / urls.length))),
  );
  return (count * 1000) / took;
}

/** Recorded admissions over HTTP beside pgbench. They take turns of about one length, to share the noise. */
export function benchFleet(cli = CLI): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const policy = join(folder, "gatelatch.yaml");
    writeFileSync(policy, POLICY);
    const server = await startPostgres();
    try {
      const store = await server.createDatabase();
      const tokens = await issueTokens(store, RUNS);
      await server.sql(store, ADMIT);
      return await withFleet({ cli, folder, policy, store }, NODES, async (fleet) => {
        const urls = fleet.map(({ url }) => url);
        // Each node meets the runs, and has its code compiled: that takes tens of thousands of calls.
        for (const url of urls) await admit([url], tokens, "any node", WARM_UP);
        const rows = [];
        for (const { nodes, runs, routing } of CASES) {
          const send = (count: number) => admit(urls.slice(0, nodes), tokens.slice(0, runs), routing, count);
          let gated = await send(RUNS);
          const rounds = [];
          while (rounds.length < ROUNDS) {
            const bare = await pgbench(server, store, runs);
            gated = await send(Math.ceil(gated * SECONDS));
            rounds.push({ bare, gated });
          }
          rows.push({
            nodes,
            runs,
            routing,
            "pgbench /s": Math.round(median(rounds.map(({ bare }) => bare))),
            "admit /s": Math.round(median(rounds.map(({ gated }) => gated))),
            ratio: median(rounds.map(({ bare, gated }) => ratio(gated, bare))),
          });
        }
        return rows;
      });
    } finally {
      await server.remove();
    }
  });
}
