import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { CALL_KINDS, POLICY } from "./support/calls.ts";
import { startOnFreePort } from "./support/http-server.ts";
import { CLI, inScratchFolder, median, plainEnvironment, ratio } from "./support/measure.ts";

const ECHO = join(import.meta.dirname, "support/json-echo.mjs");
const CONNECTIONS = 32;
const ROUNDS = 9;
const REQUESTS = 12_800;

/**
 * Requests a second, with one in flight on each connection. The client is raw sockets, since node:http's own would
 * be slower than the echo and so flatter the ratio.
 */
async function load(url: string, requests: Buffer[], expected: string): Promise<number> {
  let next = 0;
  const work = () =>
    new Promise<void>((resolve, reject) => {
      const socket = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true });
      const send = () => {
        const request = requests[next++];
        if (request) socket.write(request);
        else socket.end(resolve);
      };
      socket.on("connect", send).on("error", reject);
      socket.on("data", (reply) => (reply.includes(expected) ? send() : reject(new Error(`Unexpected: ${reply}`))));
    });
  const started = performance.now();
  await Promise.all(Array.from({ length: CONNECTIONS }, work));
  return (requests.length * 1000) / (performance.now() - started);
}

function requestOf(call: object, token: string): Buffer {
  const body = JSON.stringify(call);
  const headers = [
    "Host: 127.0.0.1",
    `Authorization: Bearer ${token}`,
    "Content-Type: application/json",
    `Content-Length: ${body.length}`,
  ];
  return Buffer.from(`POST /v1/admit HTTP/1.1\r\n${headers.join("\r\n")}\r\n\r\n${body}`);
}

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
            bare: await load(echo.url, requests, '"args"'),
            gated: await load(sidecar.url, requests, '"verdict":"allow"'),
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
