import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import Database from "libsql";
import { CALL_KINDS, POLICY, TEXT } from "./support/calls.ts";
import { CLI, inScratchFolder, median, ratio } from "./support/measure.ts";

const LIBRARY = pathToFileURL(join(CLI, "../lib/index.mjs")).href;
const ROUNDS = 15;
const CALLS = 2048;

const CASES = [
  ...CALL_KINDS.map((kind) => ({ ...kind, inFlight: 1 })),
  { ...TEXT, call: "text, 32 at once", inFlight: 32 },
];

/** Microseconds for each call. */
async function time(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return ((performance.now() - started) * 1000) / CALLS;
}

/** One recorded `guard` admission beside one bare insert of the same arguments. They take turns, to share the noise. */
export async function benchLibrary(): Promise<object[]> {
  const { openGate }: typeof import("../src/doors/library/index.ts") = await import(LIBRARY);
  return inScratchFolder(async (folder) => {
    writeFileSync(join(folder, "gatelatch.yaml"), POLICY);
    const gate = await openGate({ policy: "gatelatch.yaml", run: "bench", cwd: folder, home: join(folder, "state") });
    const database = new Database(join(folder, "bare.db"));
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    database.exec("CREATE TABLE records (position INTEGER PRIMARY KEY, body TEXT NOT NULL)");
    const insert = database.prepare("INSERT INTO records (body) VALUES (?)");

    const rows: object[] = [];
    for (const { call, tool, argsOf, inFlight } of CASES) {
      const calls = Array.from({ length: CALLS }, (_, count) => argsOf(count));
      const texts = calls.map((args) => JSON.stringify(args));
      const guarded = gate.guard<object>(tool, () => {});
      const insertAll = () => {
        for (const text of texts) insert.run([text]);
      };
      const guardAll = () => {
        const queue = calls.values();
        const keepCalling = async () => {
          for (const args of queue) await guarded(args);
        };
        // Outcomes are recorded by a timer, which must get its turn inside the measurement.
        return Promise.all(Array.from({ length: inFlight }, keepCalling)).then(() => new Promise(setImmediate));
      };
      const rounds: [number, number][] = [];
      while (rounds.length < ROUNDS) rounds.push([await time(insertAll), await time(guardAll)]);
      const bare = median(rounds.map(([each]) => each));
      const guard = median(rounds.map(([, each]) => each));
      rows.push({ call, "insert µs": ratio(bare, 1), "guard µs": ratio(guard, 1), "guard ×": ratio(guard, bare) });
    }
    database.close();
    await gate.close();
    return rows;
  });
}
