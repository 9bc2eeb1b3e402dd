import { Database, LONG_PATIENCE, type Session } from "./database.ts";
import { FORMAT, LOCK_WHOLE_LEDGER, MIGRATIONS } from "./schema.ts";

/** Read from the catalogue by a query, since a lookup by name may not yet see what another node has just made. */
const IS_USED = `SELECT EXISTS (
  SELECT FROM pg_tables WHERE schemaname = 'gatelatch' AND tablename IN ('format', 'rows', 'records')
)`;

export async function isUsed(url: string): Promise<boolean> {
  const database = new Database(url);
  try {
    return await database.use("admissions", (session) => session.value<boolean>(IS_USED));
  } finally {
    database.close();
  }
}

/** Brings the database to this format. Of nodes that start together, one does it while the others wait. */
export function migrate(database: Database, mustExist: boolean): Promise<void> {
  const { failures } = database;
  async function formatOf(session: Session): Promise<number> {
    if (!(await session.value<boolean>(IS_USED))) {
      if (mustExist) throw failures.damaged("is missing");
      return 0;
    }
    const version = await session.value<number | undefined>("SELECT version FROM gatelatch.format");
    if (version === undefined) throw failures.damaged("has been emptied");
    if (version > FORMAT) throw failures.otherFormat(version);
    return version;
  }

  return database.use("admissions", async (session) => {
    if ((await formatOf(session)) === FORMAT) return;
    if ((await session.value("SHOW server_encoding")) !== "UTF8") {
      throw failures.unavailable("cannot hold all text. Name a database that was created with `ENCODING 'UTF8'`.");
    }
    await session.rows(`BEGIN; ${LOCK_WHOLE_LEDGER}`, [], LONG_PATIENCE);
    // `IF NOT EXISTS` would need the right to create it even where an administrator has done so.
    if (!(await session.value("SELECT 1 FROM pg_namespace WHERE nspname = 'gatelatch'"))) {
      await session.rows("CREATE SCHEMA gatelatch");
    }
    for (const step of MIGRATIONS.slice(await formatOf(session))) await session.rows(step, [], LONG_PATIENCE);
    await session.rows(`UPDATE gatelatch.format SET version = ${FORMAT}; COMMIT`);
  });
}
