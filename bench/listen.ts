import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { connectOverHttp } from "./support/http-client.ts";
import { startOnFreePort } from "./support/http-server.ts";
import { GATELATCH, inScratchFolder, median, plainEnvironment, ratio, script } from "./support/measure.ts";
import { connect } from "./support/stdio-client.ts";
import { PROSE } from "./support/texts.ts";

const SERVER = script("echo-server");
const INFO = { name: "bench", version: "1" };
const ROUNDS = { warming: 15, timed: 30 };
const CALLS_IN_A_ROUND = 50;

interface Caller {
  echo(text: string): Promise<unknown>;
  close(): Promise<unknown>;
}

/** With no URL, a client talks straight to the server over stdio. */
type Open = (url: string | undefined, env: Record<string, string>) => Promise<Caller>;

/** The SDK gives every request one signal, and Node warns thousands of times of the listeners that pile up on it. */
const fetchUnwatched: typeof fetch = (url, init) =>
  fetch(url, init?.method === "POST" ? { ...init, signal: null } : init);

const sdkClient: Open = async (url, env) => {
  const client = new Client(INFO);
  const [command = "", ...args] = SERVER;
  await client.connect(
    url
      ? new StreamableHTTPClientTransport(new URL(url), { fetch: fetchUnwatched })
      : new StdioClientTransport({ command, args, env }),
  );
  return {
    async echo(text) {
      const [first] = (await client.callTool({ name: "echo", arguments: { text } })).content;
      return first?.type === "text" && first.text;
    },
    close: () => client.close(),
  };
};

const thinClient: Open = async (url, env) => {
  const client = url ? await connectOverHttp(url) : await connect(SERVER, env);
  return {
    echo: async (text) =>
      (await client.request("tools/call", { name: "echo", arguments: { text } })).result?.content?.[0]?.text,
    close: () => client.close(),
  };
};

/** Each caller's median milliseconds. They take turns, to share the noise. */
async function latencies(callers: Caller[], text: string): Promise<number[]> {
  const runs = callers.map((caller) => ({ caller, times: [] as number[] }));
  for (let round = -ROUNDS.warming; round < ROUNDS.timed; round++) {
    for (const { caller, times } of runs) {
      for (let call = 0; call < CALLS_IN_A_ROUND; call++) {
        const sent = `${round} ${call} ${text}`;
        const before = performance.now();
        if ((await caller.echo(sent)) !== sent) throw new Error("The call did not come back.");
        if (round >= 0) times.push(performance.now() - before);
      }
    }
  }
  return runs.map(({ times }) => median(times));
}

/**
 * The latency that `proxy --listen` adds to a direct stdio call, with default checks and records on.
 * `rivals` are other bridges' command lines, by name. Each must serve /mcp on 127.0.0.1 at `{port}`. The word
 * `{server...}` stands for the stdio server's words, and `{server}` for the same as one shell command.
 */
export function benchListen(rivals: Record<string, string[]>): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const policy = join(folder, "gatelatch.yaml");
    writeFileSync(policy, "version: 1\ntools: { echo: allow }\n");
    const env = plainEnvironment(folder);
    const gate = [...GATELATCH, "proxy", "--policy", policy, "--listen", "{port}", "--", "{server...}"];
    const quoted = SERVER.map((word) => `"${word}"`).join(" ");
    const expand = (word: string) => (word === "{server...}" ? SERVER : word.replace("{server}", quoted));
    const bridges = await Promise.all(
      [gate, ...Object.values(rivals)].map((words) => startOnFreePort(words.flatMap(expand), env)),
    );
    const rows: object[] = [];
    try {
      for (const [client, open] of Object.entries({ thin: thinClient, SDK: sdkClient })) {
        const callers = await Promise.all([undefined, ...bridges].map((bridge) => open(bridge?.url, env)));
        for (const bytes of [100, 10_000]) {
          const [direct = 0, ...bridged] = await latencies(callers, "".padEnd(bytes, PROSE));
          const [ours = 0, ...theirs] = bridged.map((latency) => Math.round((latency - direct) * 1000));
          rows.push({
            client,
            bytes,
            "direct µs": Math.round(direct * 1000),
            "gatelatch +µs": ours,
            ...Object.fromEntries(Object.keys(rivals).map((name, index) => [`${name} +µs`, theirs[index]])),
            ...(theirs.length > 0 && { "× fastest rival": ratio(ours, Math.min(...theirs)) }),
          });
        }
        await Promise.all(callers.map((caller) => caller.close()));
      }
    } finally {
      await Promise.all(bridges.map((bridge) => bridge.stop()));
    }
    return rows;
  });
}
