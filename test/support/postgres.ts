import { afterAll, beforeEach } from "vitest";
import { NO_POSTGRES, POSTGRES_BIN, type PostgresServer, startPostgres } from "./postgres-server.ts";

export { PASSWORD } from "./postgres-server.ts";

/**
 * Gives the tests of the enclosing file or `describe` one server, which is running at the start of each:
 * `site.env.GATELATCH_STORE = await postgres().createDatabase()`. Without PostgreSQL they skip, but fail under CI.
 */
export function usePostgres(settings?: Record<string, string>): () => PostgresServer {
  let server: PostgresServer | undefined;
  beforeEach(async ({ skip }) => {
    if (!POSTGRES_BIN && !process.env.CI) skip(NO_POSTGRES);
    server ??= await startPostgres(settings);
    await server.start();
  });
  afterAll(() => server?.remove());
  return () => server as PostgresServer;
}
