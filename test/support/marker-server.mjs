// A stdio MCP server with no SDK, which leaves evidence in the folder that it is given:
// `pid`, every byte that it read in `received`, and a line in `effects` for each tool body that started.
//
// Any tool name works, and echoes its arguments. These arguments change the answer:
//   hang: true     never answers            fail: true    answers with `isError`
//   exit: N        exits with that code     size: N       answers with N bytes of text (`idLast`: the id comes last)
//   emit: BASE64   first writes those bytes, one at a time with `trickle`
//   flood: N       first writes N notifications of 64 KiB, as fast as they are read
// Flags: --stubborn outlives its input and SIGTERM; --deaf never reads; --after=FILE reads once that file exists.
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const [folder, ...flags] = process.argv.slice(2);
const TOOLS = ["read", "write", "drop_table"];

if (flags.includes("--stubborn")) process.on("SIGTERM", () => {});
if (flags.includes("--stubborn") || flags.includes("--deaf")) setInterval(() => {}, 1000);
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, "pid"), String(process.pid));

const write = (bytes) => process.stdout.write(bytes) || once(process.stdout, "drain");
process.stdout.setMaxListeners(0);

async function call({ name, arguments: args }) {
  appendFileSync(join(folder, "effects"), `${JSON.stringify({ tool: name, args })}\n`);
  const { hang, fail, exit, size, emit, trickle, flood = 0 } = args ?? {};
  if (exit !== undefined) process.exit(exit);
  const emitted = Buffer.from(emit ?? "", "base64");
  if (!trickle && emit) await write(emitted);
  for (const byte of trickle ? emitted : []) await Promise.all([write(Buffer.of(byte)), sleep(1)]);
  for (let sent = 0; sent < flood; sent++) {
    await write(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"${"x".repeat(65_536)}"}}\n`);
  }
  if (hang) return undefined;
  const text = size === undefined ? JSON.stringify(args ?? {}) : "x".repeat(size);
  return { resultType: "complete", content: [{ type: "text", text }], isError: fail };
}

function resultOf({ method, params }) {
  if (method === "tools/call") return call(params);
  if (method === "tools/list") {
    const tools = TOOLS.map((name) => ({ name, inputSchema: { type: "object" } }));
    return { resultType: "complete", tools, ttlMs: 60_000, cacheScope: "public" };
  }
  if (method !== "initialize") return {};
  const capabilities = { tools: { listChanged: true }, resources: {}, prompts: {} };
  return { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "marker", version: "1" } };
}

async function answer(text) {
  const message = JSON.parse(text);
  if (message.id === undefined || message.method === undefined || message.method === "subscriptions/listen") return;
  const result = JSON.stringify(await resultOf(message));
  // A 64-bit id goes back with all its digits.
  const id = /^\{"jsonrpc":"2\.0","id":(\d+),/.exec(text)?.[1] ?? JSON.stringify(message.id);
  if (result === undefined) return;
  if (message.params?.arguments?.idLast) write(`{"result":${result},"jsonrpc":"2.0","id":${id}}\n`);
  else write(`{"jsonrpc":"2.0","id":${id},"result":${result}}\n`);
}

const after = flags.find((flag) => flag.startsWith("--after="))?.slice("--after=".length);
while (after && !existsSync(after)) await sleep(10);

let parts = [];
for await (const chunk of flags.includes("--deaf") ? [] : process.stdin) {
  appendFileSync(join(folder, "received"), chunk);
  let start = 0;
  for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
    void answer(Buffer.concat([...parts, chunk.subarray(start, end)]).toString());
    parts = [];
    start = end + 1;
  }
  parts.push(chunk.subarray(start));
}
