import { GatelatchError } from "../../base/errors.ts";
import type { Portion } from "../store.ts";
import { columnsOf, unescaped } from "./cells.ts";
import { type Database, LONG_PATIENCE, type Session } from "./database.ts";
import { columns } from "./exchange.ts";
import { RECORDS, type RecordRow, recordOf } from "./records.ts";
import { FORMAT, LOCK_WHOLE_LEDGER } from "./schema.ts";

const PORTION = 1000;
const ROWS = "SELECT kind, key, owner, body FROM gatelatch.rows ORDER BY ordinal";
/** The other end of a copy sets the pace, whatever limit the server has. */
const BEGIN_USE = `SET LOCAL idle_in_transaction_session_timeout = 0; SELECT gatelatch.begin_use(${FORMAT})`;

export async function* dump(database: Database): AsyncGenerator<Portion> {
  const { session, release } = await database.borrow("reports");
  try {
    await session.rows(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${BEGIN_USE}`);
    for await (const page of pages<[string, string, string, string]>(session, ROWS)) {
      yield {
        rows: page.map(([kind, key, owner, body]) => ({ kind, key: unescaped(key), owner: unescaped(owner), body })),
      };
    }
    for await (const page of pages<RecordRow>(session, `${RECORDS} ORDER BY records.position`)) {
      yield { records: page.map(recordOf) };
    }
  } finally {
    release(false);
  }
}

async function* pages<Row extends unknown[]>(session: Session, query: string): AsyncGenerator<Row[]> {
  await session.rows(`CLOSE ALL; DECLARE portions NO SCROLL CURSOR FOR ${query}`);
  for (;;) {
    const page = await session.rows<Row>(`FETCH ${PORTION} FROM portions`, [], LONG_PATIENCE);
    if (page.length === 0) return;
    yield page;
  }
}

export function load(database: Database, portions: AsyncIterable<Portion>): Promise<void> {
  return database.use("reports", async (session) => {
    const assertEmpty = async () => {
      const sql = "SELECT sum(count) = 0 AND NOT EXISTS (SELECT FROM gatelatch.records) FROM gatelatch.revisions";
      if (await session.value(sql)) return;
      throw new GatelatchError("refused", `The ledger ${database.failures.name} is not empty. Name a new database.`);
    };
    // First without the lock, which would hold up a ledger that is in use.
    await assertEmpty();
    await session.rows(`BEGIN; SET LOCAL synchronous_commit = on; ${BEGIN_USE}; ${LOCK_WHOLE_LEDGER}`);
    await assertEmpty();
    for await (const portion of portions) await insert(session, portion);
    await session.rows(
      `SELECT setval(pg_get_serial_sequence('gatelatch.records', 'position'), max(position)) FROM gatelatch.records;
       UPDATE gatelatch.revisions SET count = 1; COMMIT`,
      [],
      LONG_PATIENCE,
    );
  });
}

function insert(session: Session, portion: Portion): Promise<unknown> {
  if ("rows" in portion) {
    const sql = `INSERT INTO gatelatch.rows (cell, list, kind, key, owner, body)
                 SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[])`;
    return session.rows(sql, columns(6, portion.rows.map(columnsOf)), LONG_PATIENCE);
  }
  const sql = `INSERT INTO gatelatch.records (position, chain, seq, body, hash)
               SELECT * FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[], $5::text[])`;
  const rows = portion.records.map(({ position, chain, seq, body, hash }) => [position, chain, seq, body, hash]);
  return session.rows(sql, columns(5, rows), LONG_PATIENCE);
}
