/** `GLCH`, in the file's header, so that another program's database is never taken for a ledger. */
export const APPLICATION_ID = 0x474c4348;

/**
 * Step N takes the format from version N to N + 1. A released step never changes: add another.
 * `row_removed` lets running processes notice a ledger that another program has emptied. For `places`, see chains.ts.
 */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE revision (number INTEGER NOT NULL);
   INSERT INTO revision VALUES (0);
   CREATE TABLE rows (
     kind TEXT NOT NULL, key TEXT NOT NULL, owner TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (kind, key)
   );
   CREATE INDEX rows_by_owner ON rows (kind, owner);
   CREATE TRIGGER row_removed AFTER DELETE ON rows BEGIN UPDATE revision SET number = number + 1; END;
   CREATE TABLE records (
     position INTEGER PRIMARY KEY, chain TEXT NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL, hash TEXT NOT NULL
   );
   CREATE TABLE places (
     chain TEXT NOT NULL, seq INTEGER NOT NULL, position INTEGER NOT NULL, PRIMARY KEY (chain, seq)
   ) WITHOUT ROWID;
   CREATE TABLE places_through (position INTEGER NOT NULL);
   INSERT INTO places_through VALUES (0);
   CREATE TRIGGER record_removed AFTER DELETE ON records BEGIN
     DELETE FROM places WHERE chain = old.chain AND seq = old.seq;
   END;`,
];
