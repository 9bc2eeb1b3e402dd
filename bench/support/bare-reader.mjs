// The least that a command over calls or records can do: read each from a file or a ledger, parse it and print it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const path = process.argv[2];

function records() {
  const Database = createRequire(import.meta.url)("libsql");
  return new Database(path).prepare("SELECT body FROM records").raw().all().flat();
}

const lines = path.endsWith(".jsonl") ? readFileSync(path, "utf8").split("\n") : records();
console.log(lines.map((line) => JSON.stringify(JSON.parse(line))).join("\n"));
