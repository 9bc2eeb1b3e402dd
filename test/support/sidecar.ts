import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { createParser } from "eventsource-parser";
import { onTestFinished } from "vitest";
import { CLI, codesOf, createSite, jsonLines, until } from "./site.ts";

/** Starts `gatelatch serve` on a site, until the test ends. */
export async function startServe(site, flags = ["--port", "0"], { cli = CLI, ...options } = {}) {
  const args = [cli, "serve", "--policy", site.policy, "--json", ...flags];
  const child = spawn(process.execPath, args, { env: site.env, stdio: ["ignore", "pipe", "pipe"], ...options });
  const exited = once(child, "exit");
  const log = [];
  createInterface(child.stderr).on(
    "line",
    (line) => log.push(line) && line.includes("is a bug") && console.error(line),
  );
  const stop = (signal = "SIGKILL") => child.kill(signal) && exited;
  onTestFinished(async () => void (await stop()));
  const [printed] = await Promise.race([once(child.stdout, "data"), exited]);
  if (!Buffer.isBuffer(printed)) throw new Error(`serve exited with ${printed}: ${log.join("\n")}`);
  const addresses = jsonLines(printed.toString());
  return { url: addresses[0].url, monitor: addresses.at(-1).monitor, child, stop, log };
}

/** Talks to a sidecar with one token. A body that is text or bytes is sent as it is. */
export function clientOf(url, token) {
  const open = (method, path, { headers, signal } = {}) => {
    const authorization = token === undefined ? {} : { authorization: `Bearer ${token}` };
    return request(url + path, { method, signal, agent: false, headers: { ...authorization, ...headers } });
  };
  async function send(method, path, body, options) {
    const sent = open(method, path, options);
    sent.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    const [response] = await once(sent, "response");
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text, body: JSON.parse(text) };
  }
  const client = {
    token,
    open,
    send,
    get: (path, options) => send("GET", path, undefined, options),
    post: (path, body, options) => send("POST", path, body, options),
    decide: async (tool, args = {}, rest = {}) => (await client.post("/v1/admit", { tool, args, ...rest })).body,
    /** `allow`, or the codes that stood in the way. */
    async admit(...call) {
      const decision = await client.decide(...call);
      return decision.verdict === "allow" ? "allow" : codesOf(decision).join(" ");
    },
    /** Collects a stream's events, until it or the test ends. */
    async follow(path) {
      const sent = open("GET", path).end();
      onTestFinished(() => void sent.on("error", () => {}).destroy());
      const [response] = await once(sent, "response");
      const events = [];
      const parser = createParser({ onEvent: ({ event, data }) => events.push({ event, data: JSON.parse(data) }) });
      response.setEncoding("utf8").on("data", (text) => parser.feed(text));
      const ended = new Promise((resolve) => response.on("error", () => {}).on("close", resolve));
      return { events, ended, next: (name) => until(() => events.find(({ event }) => event === name)?.data) };
    },
  };
  return client;
}

/** A site with a sidecar, an operator's client, and a workload's for the run `agent`. Asks are answered at once. */
export async function createSidecar(policy = {}, { flags = [], env } = {}) {
  const complete = (rules) => ({ approvals: { wait: "0s" }, ...rules });
  const site = createSite(complete(policy));
  Object.assign(site.env, env);
  const operatorFile = join(site.root, "operator.token");
  await site.ok("credential", "issue", "--role", "operator", "--label", "ops", "--out", operatorFile);
  const serve = await startServe(site, ["--port", "0", ...flags]);
  const operator = clientOf(serve.url, readFileSync(operatorFile, "utf8").trim());
  async function issue(role, run, more = {}) {
    const { status, body } = await operator.post("/v1/credentials", { role, run, ...more });
    if (status !== 200) throw new Error(body.error.message);
    return Object.assign(clientOf(serve.url, body.token), { id: body.id });
  }
  return {
    site,
    serve,
    url: serve.url,
    operator,
    operatorFile,
    issue,
    agent: await issue("workload", "agent"),
    edit: (rules) => site.setPolicy(complete(rules)),
    /** Starts the sidecar again where it was. */
    revive: () => startServe(site, ["--port", new URL(serve.url).port, ...flags]),
    records: async (query = "") =>
      (await operator.get(`/v1/records?${query}`)).body.records.map(({ record }) => record),
    nextRequest: () => until(async () => (await operator.get("/v1/requests")).body.requests[0]),
  };
}
