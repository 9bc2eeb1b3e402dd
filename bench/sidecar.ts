import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CALL_KINDS, POLICY } from "./support/calls.ts";
import { load, requestOf } from "./support/http-load.ts";
import { startOnFreePort } from "./support/http-server.ts";
import { CLI, inScratchFolder, median, plainEnvironment, ratio } from "./support/measure.ts";

const ECHO = join(import.meta.dirname, "support/json-echo.mjs");
const ROUNDS = 9;
const REQUESTS = 12_800;

/** Recorded admissions beside a bare JSON echo of the same requests. They take turns, to share the noise. */
export function benchSidecar(): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const env = plainEnvironment(folder);
    const [policy, tokenFile] = [join(folder, "gatelatch.yaml"), join(folder, "token")];
    writeFileSync(policy, POLICY);
    execFileSync(
      process.execPath,
      [CLI, "credential", "issue", "--role", "workload", "--run", "bench", "--out", tokenFile],
      { env },
    );
    const token = readFileSync(tokenFile, "utf8").trim();
    const echo = await startOnFreePort([process.execPath, ECHO, "{port}"], env);
    const sidecar = await startOnFreePort(
      [process.execPath, CLI, "serve", "--policy", policy, "--port", "{port}"],
      env,
    );
    try {
      const rows = [];
      for (const { call, tool, argsOf } of CALL_KINDS) {
        const requests = Array.from({ length: REQUESTS }, (_, count) =>
          requestOf({ tool, args: argsOf(count) }, token),
        );
        const rounds = [];
        for (let round = 0; round < ROUNDS; round++) {
          rounds.push({
            bare: await load([echo.url], requests, '"args"'),
            gated: await load([sidecar.url], requests, '"verdict":"allow"'),
          });
        }
        rows.push({
          call,
          "echo /s": Math.round(median(rounds.map(({ bare }) => bare))),
          "admit /s": Math.round(median(rounds.map(({ gated }) => gated))),
          ratio: median(rounds.map(({ bare, gated }) => ratio(gated, bare))),
        });
      }
      return rows;
    } finally {
      await Promise.all([echo.stop(), sidecar.stop()]);
    }
  });
}
