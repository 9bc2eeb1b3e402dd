import { existsSync, readFileSync } from "node:fs";
import { dirname, join, toNamespacedPath } from "node:path";

// libsql's own loader takes a whole process report to learn which C library it runs on. That is most of a hook's
// start, and it looks up the name of every open socket's peer. So its native module is loaded and called directly,
// which is why package.json names one exact version.

/** libsql aborts the process when it is given anything else. */
export type Value = string | number | null;

export type Database = { readonly kind: "database" };
export type Statement = { readonly kind: "statement" };
type Rows = { readonly kind: "rows" };

export interface Native {
  databaseOpen(path: string, token: "", cipher: "aes256cbc", key: "", timeout: 0, remoteKey: ""): Database;
  databaseInTransaction(database: Database): boolean;
  databaseExecSync(this: Database, script: string): void;
  databaseExecAsync(this: Database, script: string): Promise<void>;
  databasePrepareSync(this: Database, sql: string): Statement;
  databaseClose(this: Database): void;
  statementIsReader(this: Statement): boolean;
  statementRaw(this: Statement, raw: true): void;
  statementRun(this: Statement, values: Value[]): void;
  statementGet(this: Statement, values: Value[]): unknown[] | undefined;
  statementRowsSync(this: Statement, values: Value[]): Rows;
  /** Fills as much of the list as there are rows left. */
  rowsNext(this: Rows, page: (unknown[] | undefined)[]): void;
}

let loaded: Native | undefined;

export function native(): Native {
  loaded ??= load(`@libsql/${target()}/index.node`);
  return loaded;
}

/** Looking for the file is much quicker than resolving a package, but some package managers let only libsql see it. */
function load(id: string): Native {
  for (let folder = import.meta.dirname; folder !== dirname(folder); folder = dirname(folder)) {
    if (!existsSync(join(folder, "node_modules/libsql"))) continue;
    const file = join(folder, "node_modules", id);
    if (!existsSync(file)) break;
    const addon = { exports: {} };
    process.dlopen(addon, toNamespacedPath(file));
    return addon.exports as Native;
  }
  const { createRequire } = process.getBuiltinModule("node:module");
  return createRequire(createRequire(import.meta.filename).resolve("libsql"))(id);
}

function target(): string {
  const { platform, arch } = process;
  if (platform !== "linux") return platform === "win32" ? `win32-${arch}-msvc` : `${platform}-${arch}`;
  // A system may have musl beside glibc, and then only the process's own map tells which is in use.
  const hasMusl = ["x86_64", "aarch64", "armhf"].some((machine) => existsSync(`/lib/ld-musl-${machine}.so.1`));
  const library = hasMusl && readFileSync("/proc/self/maps", "utf8").includes("/ld-musl-") ? "musl" : "gnu";
  return `linux-${arch}-${library}${arch === "arm" ? "eabihf" : ""}`;
}
