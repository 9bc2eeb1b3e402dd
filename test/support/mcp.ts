import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { CLI, codesOf, jsonLines, until } from "./site.ts";

const MARKER_SERVER = join(import.meta.dirname, "marker-server.mjs");
const OWN_LIST = /^\{"jsonrpc":"2\.0","id":"gatelatch-[\w-]+","method":"tools\/list".*\n/gm;

/** The decision in a refusal: a whole reply, or the result that an SDK client returns. */
export const decisionOf = (reply) => (reply.error?.data ?? (reply.result ?? reply)._meta)?.["gatelatch/decision"];

/** A refusal's violation codes. Anything else has none. */
export const refusalOf = (reply) => (decisionOf(reply) ? codesOf(decisionOf(reply)) : []);

export const lineOf = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;

export const callLine = (id, name, args = {}, more = {}) =>
  lineOf({ id, method: "tools/call", params: { name, arguments: args, ...more } });

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // A container's first process may never collect an orphan that has died.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The command line of marker-server.mjs, and the evidence that it leaves. */
export function markerServer(site, { name = "marker", flags = [] } = {}) {
  const folder = join(site.root, name);
  const read = (file) => (existsSync(join(folder, file)) ? readFileSync(join(folder, file)) : Buffer.alloc(0));
  return {
    command: [process.execPath, MARKER_SERVER, folder, ...flags],
    /** `{ tool, args }` for each tool body that started. */
    effects: () => jsonLines(read("effects").toString()),
    /** Every byte that reached the server, less the proxy's own requests for its list. */
    received: () => Buffer.from(read("received").toString("latin1").replace(OWN_LIST, ""), "latin1"),
    pid: () => until(() => Number(read("pid").toString())),
  };
}

/** The arguments for Node that put a server's command behind the proxy. */
export const proxyArgs = (site, command, flags = ["--run", "agent"]) => [
  CLI,
  ...["proxy", "--policy", site.policy, ...flags, "--", ...command],
];

/** A client that sends exactly the bytes that it is given. Its process ends with the test. */
export function lineClient(command, args, options) {
  const child = spawn(command, args, options);
  const exited = new Promise((resolve) => child.on("close", (code) => resolve(code)));
  onTestFinished(async () => {
    child.kill();
    child.stdout.destroy();
    await exited;
  });
  const replies = new Map();
  const awaited = new Map();
  let unfinished = "";
  let requests = 0;

  const client = {
    child,
    exited,
    stderr: "",
    /** What came back, as text and as values. */
    lines: [],
    messages: [],
    write: (bytes) => child.stdin.write(bytes),
    notify: (method, params) => client.write(lineOf({ method, params })),
    /** The reply with this id, whether it has come yet or not. */
    reply(id) {
      if (!replies.has(id)) replies.set(id, new Promise((resolve) => awaited.set(id, resolve)));
      return replies.get(id);
    },
    request(method, params, id = `r${++requests}`) {
      replies.delete(id);
      client.write(lineOf({ id, method, params }));
      return client.reply(id);
    },
    call: (name, args = {}, id = undefined) => client.request("tools/call", { name, arguments: args }, id),
    /** Resolves once the server has read all that was forwarded before now. */
    sync: () => client.request("ping"),
    close() {
      child.stdin.end();
      return exited;
    },
  };

  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (text) => {
    client.stderr += text;
  });
  child.stdout.setEncoding("utf8").on("data", (text) => {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) {
      const message = JSON.parse(line);
      client.lines.push(line);
      client.messages.push(message);
      if (message.method !== undefined) continue;
      awaited.get(message.id)?.(message);
      replies.set(message.id, Promise.resolve(message));
    }
  });
  return client;
}

/** A line client, the real proxy on the run `agent`, and a marker server, which is `client.server`. */
export function startProxy(site, { server = markerServer(site), flags = undefined, env = {} } = {}) {
  const options = { env: { ...site.env, ...env }, cwd: site.workspace };
  return Object.assign(lineClient(process.execPath, proxyArgs(site, server.command, flags), options), { server });
}
