import { join } from "node:path";
import Database from "libsql";
import { connectOverHttp } from "../support/http-client.ts";
import { load, requestOf } from "../support/http-load.ts";
import { startOnFreePort } from "../support/http-server.ts";
import { gateIn, library } from "../support/library.ts";
import { GATELATCH, inTurns, median, plainEnvironment, script, timed } from "../support/measure.ts";
import { issueToken, startSidecar } from "../support/sidecar.ts";
import { connect, type McpClient } from "../support/stdio-client.ts";
import { type Call, TOOLS } from "../support/workloads.ts";
import { type Door, expectOutcome, type OpenDoor, type Outcome, type Trial } from "./door.ts";

// The doors that stay open. Each is started once, and meets each row's policy as an edit.

const ROUNDS = 5;
const ROUND_MS = 12;
const LEAST_CALLS = 5;
const SERVER = [...script("echo-server"), JSON.stringify(TOOLS)];

type Send = (call: Call) => unknown;
type Ask = (call: Call) => Promise<[Outcome, unknown]>;

/** What a call is said to take, given each one's milliseconds and the whole round's. */
type Typical = (times: number[], whole: number) => number;

/** This counts the work that a call leaves to a timer, which a round trip to another process would not show. */
const mean: Typical = (times, whole) => whole / times.length;

function roundOf({ calls }: Trial, send: Send, typical: Typical): () => Promise<number> {
  let sent = 0;
  return async () => {
    const [started, times] = [performance.now(), [] as number[]];
    while (times.length < LEAST_CALLS || performance.now() - started < ROUND_MS)
      times.push(await timed(() => send(calls[sent++ % calls.length] as Call)));
    await new Promise(setImmediate);
    return typical(times, performance.now() - started);
  };
}

function oneAtATime(ask: Ask, bare: Send, typical: Typical): OpenDoor["compare"] {
  return async (trial) => {
    for (const call of trial.workload.earlier ?? []) await ask(call);
    const gated = roundOf(trial, async (call) => expectOutcome(trial, ...(await ask(call))), typical);
    await gated();
    return inTurns(ROUNDS, gated, roundOf(trial, bare, typical));
  };
}

const outcomeOf = ({ args }: Call, text: unknown): Outcome =>
  args.text === undefined || args.text === text ? "allowed" : "masked";

function overMcp(gated: McpClient, bare: McpClient): OpenDoor["compare"] {
  const send = (client: McpClient, { tool, args }: Call) =>
    client.request("tools/call", { name: tool, arguments: args });
  const ask: Ask = async (call) => {
    const { result } = await send(gated, call);
    return [!result || result.isError ? "denied" : outcomeOf(call, result.content?.[0]?.text), result];
  };
  return oneAtATime(ask, (call) => send(bare, call), median);
}

const proxyIn = (folder: string) => [...GATELATCH, "proxy", "--policy", join(folder, "gatelatch.yaml")];
const startEcho = (folder: string) => startOnFreePort([...script("json-echo"), "{port}"], plainEnvironment(folder));

export const stdio: Door = {
  baseline: "a relay that only copies bytes",
  async open(folder) {
    const gated = await connect([...proxyIn(folder), "--", ...SERVER], plainEnvironment(folder));
    const bare = await connect([...script("bare-relay"), ...SERVER], plainEnvironment(folder));
    return { compare: overMcp(gated, bare), close: () => Promise.all([gated.close(), bare.close()]) };
  },
};

export const http: Door = {
  baseline: "a node:http JSON echo with no server behind it",
  async open(folder) {
    const words = [...proxyIn(folder), "--listen", "{port}", "--", ...SERVER];
    const [proxy, echo] = [await startOnFreePort(words, plainEnvironment(folder)), await startEcho(folder)];
    const [gated, bare] = [await connectOverHttp(proxy.url), await connectOverHttp(echo.url)];
    await gated.request("tools/list", {});
    return {
      compare: overMcp(gated, bare),
      close: () => Promise.all([gated.close(), bare.close(), proxy.stop(), echo.stop()]),
    };
  },
};

export const guard: Door = {
  baseline: "one bare SQLite insert of the arguments",
  async open(folder) {
    const gate = await gateIn(folder);
    const database = new Database(join(folder, "bare.db"));
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE records (body TEXT NOT NULL)");
    const insert = database.prepare("INSERT INTO records VALUES (?)");
    const tools = new Map(
      TOOLS.map((each) => [each.name, gate.guard(each.name, ({ text }) => text, { definition: each })]),
    );
    const ask: Ask = async (call) => {
      try {
        const text = await tools.get(call.tool)?.(call.args);
        return [outcomeOf(call, text), text];
      } catch (error) {
        if (!(error instanceof library.RefusedError)) throw error;
        return ["denied", error.decision];
      }
    };
    return {
      compare: oneAtATime(ask, ({ args }) => insert.run([JSON.stringify(args)]), mean),
      close: () => gate.close().finally(() => database.close()),
    };
  },
};

export const sidecar: Door = {
  baseline: "a node:http JSON echo, both with 32 connections",
  async open(folder) {
    const token = await issueToken(folder, "bench");
    const [gate, echo] = [await startSidecar(folder), await startEcho(folder)];
    await gate.post("/v1/tools", { tools: TOOLS }, token);
    return {
      async compare({ workload, calls, outcome }) {
        for (const call of workload.earlier ?? []) await gate.post("/v1/admit", call, token);
        const isMasking = workload.needs === "results";
        const requests = calls.map(({ tool, args }) =>
          isMasking ? requestOf({ tool, result: args }, token, "/v1/mask") : requestOf({ tool, args }, token),
        );
        const verdict = outcome === "denied" ? "deny" : "allow";
        const expected = isMasking ? `"masked":${outcome === "masked"}` : `"verdict":"${verdict}"`;
        const round = (url: string, text: string) => async () => 1 / (await load([url], requests, text));
        return inTurns(3, round(gate.url, expected), round(echo.url, '"tool"'));
      },
      close: () => Promise.all([gate.stop(), echo.stop()]),
    };
  },
};
