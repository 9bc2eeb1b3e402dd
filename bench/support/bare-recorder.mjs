// The least that any gate with Gatelatch's promises does: it parses each request, looks at two files, and commits a
// hash-chained record for each before passing them on. It checks nothing, and never reads a reply.
import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { statSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import Database from "libsql";

const [policy, command, ...args] = process.argv.slice(2);
const ledger = `${policy}.${process.pid}.db`;
const database = new Database(ledger);
database.exec(`PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
  PRAGMA wal_autocheckpoint = 8000; CREATE TABLE records (chain, seq, body, hash)`);
// As in src/cli/warm-up.ts.
if (process.versions.v8.startsWith("11.")) setFlagsFromString("--interrupt-budget=6000");

const ID = "0123456789abcdef";
const statements = [];
let [seq, head, parts] = [0, "", []];

function recordOf(line) {
  const { text = "" } = JSON.parse(line).params?.arguments ?? {};
  const kept = JSON.stringify(text.length > 1024 ? text.slice(0, 256) + hash("sha256", text) : text);
  const body = `{"at":"2027-01-01T00:00:00.000Z","run":"echo-server-000000","chain":"${ID}","seq":${++seq},"kind":"decision","tool":"echo","verdict":"allow","violations":[],"args":{"text":${kept}},"rule":"gatelatch.yaml:2","policy":"${ID}"}`;
  head = hash("sha256", head + body);
  return [ID, seq, body, head];
}

const { stdin, stdout } = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
stdout.pipe(process.stdout);
process.stdin.on("end", () => stdin.end());
process.stdin.on("data", (chunk) => {
  parts.push(chunk);
  // The benchmark's client writes whole lines.
  if (chunk.at(-1) !== 0x0a) return;
  const bytes = parts.length === 1 ? chunk : Buffer.concat(parts);
  parts = [];
  statSync(policy);
  statSync(ledger);
  const lines = bytes.toString("utf8", 0, bytes.length - 1).split("\n");
  const values = [];
  for (const line of lines) values.push(...recordOf(line));
  statements[lines.length] ??= database.prepare(`INSERT INTO records VALUES ${lines.map(() => "(?, ?, ?, ?)")}`);
  statements[lines.length].run(values);
  stdin.write(bytes);
});
