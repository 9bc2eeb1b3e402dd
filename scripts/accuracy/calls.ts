import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../src/base/json/parse.ts";
import { splitRecords } from "../../src/base/json/records.ts";
import { toCall } from "../../src/base/to-call.ts";
import { inspect } from "../../src/engine/inspect.ts";
import { compileObject, gatherFixedFacts, WORKSPACE } from "../fixed-world.ts";
import type { Score } from "./network.ts";

/** Ordinary calls through every check, under a policy that permits them. Any that is not allowed is listed. */
export async function scoreCalls(folder: string): Promise<Score> {
  const policy = await compileObject({ tools: { "*": "allow" }, network: { private: ["*"], http: ["*"] } });
  const score: Score = { total: 0, mismatches: [] };
  for (const file of readdirSync(join(folder, "calls")).sort()) {
    for (const { text, line } of splitRecords(readFileSync(join(folder, "calls", file), "utf8"))) {
      const inspection = inspect(policy, { ...toCall(parseJson(text)), cwd: WORKSPACE });
      const { findings } = inspection.judge(gatherFixedFacts(inspection.needs));
      const reasons = findings.map(({ code, field }) => `${code} at ${field}`);
      score.total++;
      if (reasons.length > 0) score.mismatches.push(`${file}:${line}: ${reasons.join(", ")}`);
    }
  }
  return score;
}
