import manifest from "../../../package.json" with { type: "json" };
import { formatDuration, LONGEST_TIMER } from "../../base/duration.ts";
import { GatelatchError } from "../../base/errors.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import { type ProcessTree, startTree } from "../process/tree.ts";
import { LineSplitter, Overlong } from "./lines.ts";
import { isTool, type ListedTool } from "./list-reply.ts";
import {
  CAPABILITIES_KEY,
  CLIENT_KEY,
  METHOD_NOT_FOUND,
  MODERN_VERSION,
  nextCursorOf,
  VERSION_KEY,
} from "./protocol.ts";
import { parseOrUndefined } from "./server-message.ts";

const HANDSHAKE_VERSION = "2025-11-25";
const CLIENT = { name: "gatelatch", version: manifest.version };
const MAX_MESSAGE = 64 << 20;
const MAX_TOOLS = 10_000;

const failure = (message: string) => new GatelatchError("refused", message);

/** Starts a stdio server, lets `work` ask it things, and stops it. `timeout` is in milliseconds, for all of that. */
export async function withServer<Result>(
  [command = "", ...args]: string[],
  timeout: number,
  work: (server: ServerSession) => Promise<Result>,
): Promise<Result> {
  const tree = startTree(command, args, { stdio: "pipe" });
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    const advice = "Check that it is an MCP server that speaks over stdio, or raise --timeout.";
    const error = failure(`The server did not list its tools within ${formatDuration(timeout)}. ${advice}`);
    timer = setTimeout(reject, Math.min(timeout, LONGEST_TIMER), error);
  });
  try {
    const session = new ServerSession(tree);
    return await Promise.race([session.open().then(() => work(session)), expiry]);
  } finally {
    clearTimeout(timer);
    tree.stdout.resume();
    await tree.stop({ patience: 500, grace: 1000 });
  }
}

/** Just enough of a client to list tools and call one. It has one request open at a time. */
export class ServerSession {
  private readonly tree: ProcessTree;
  private readonly messages: AsyncGenerator<JsonObject>;
  private lastId = 0;
  /** What a server with no handshake needs in every request. */
  private envelope: JsonObject = {};

  constructor(tree: ProcessTree) {
    this.tree = tree;
    this.messages = readMessages(tree);
  }

  /** The handshake goes first, since a stateless server answers it with an error and an older one may ignore all else. */
  async open(): Promise<void> {
    const greeting = { protocolVersion: HANDSHAKE_VERSION, capabilities: {}, clientInfo: CLIENT };
    if (isJsonObject((await this.request("initialize", greeting)).result)) {
      this.send({ method: "notifications/initialized" });
      return;
    }
    this.envelope = { _meta: { [VERSION_KEY]: MODERN_VERSION, [CLIENT_KEY]: CLIENT, [CAPABILITIES_KEY]: {} } };
  }

  async listTools(): Promise<ListedTool[]> {
    const tools = new Map<string, ListedTool>();
    const cursors = new Set<string>();
    for (let params = {}; ; ) {
      const { result, error } = await this.request("tools/list", params);
      if (!isJsonObject(result) || !Array.isArray(result.tools)) {
        const code = isJsonObject(error) && typeof error.code === "number" ? ` (error ${error.code})` : "";
        throw failure(`The server gave no list of tools${code}. Check that it offers any.`);
      }
      for (const tool of result.tools.filter(isTool)) tools.set(tool.name, tool);
      if (tools.size > MAX_TOOLS) throw failure(`The server lists over ${MAX_TOOLS} tools, which is the limit.`);
      const cursor = nextCursorOf(result);
      if (cursor === undefined) return [...tools.values()];
      if (cursors.has(cursor)) throw failure("The server's list of tools goes round in a circle of pages.");
      cursors.add(cursor);
      params = { cursor };
    }
  }

  /** The text that a tool gives when called with no arguments; empty if it fails. */
  async textOf(name: string): Promise<string> {
    const { result } = await this.request("tools/call", { name, arguments: {} });
    if (!isJsonObject(result) || result.isError === true || !Array.isArray(result.content)) return "";
    return result.content
      .map((part) => (isJsonObject(part) && typeof part.text === "string" ? part.text : ""))
      .join("\n");
  }

  private async request(method: string, params: JsonObject): Promise<JsonObject> {
    const id = ++this.lastId;
    this.send({ id, method, params: { ...params, ...this.envelope } });
    for (let next = await this.messages.next(); !next.done; next = await this.messages.next()) {
      const message = next.value;
      if (message.method === undefined && message.id === id) return message;
      if (message.method === undefined || message.id === undefined) continue;
      const answer: JsonObject =
        message.method === "ping" ? { result: {} } : { error: { code: METHOD_NOT_FOUND, message: "Method not found" } };
      this.send({ id: message.id, ...answer });
    }
    const { error, code, signal } = await this.tree.exited;
    const how = signal ?? `exit code ${code}`;
    throw error ?? failure(`The server ended (${how}) before it listed its tools. Run its command alone to see why.`);
  }

  private send(message: JsonObject): void {
    this.tree.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}

async function* readMessages({ stdout }: ProcessTree): AsyncGenerator<JsonObject> {
  const splitter = new LineSplitter(MAX_MESSAGE);
  for await (const chunk of stdout) {
    for (const line of splitter.push(chunk)) {
      if (line instanceof Overlong) throw failure(`The server sent a message of over ${MAX_MESSAGE >> 20} MiB.`);
      // Some servers print a banner among their messages.
      const message = parseOrUndefined(new TextDecoder().decode(line));
      if (isJsonObject(message)) yield message;
    }
  }
}
