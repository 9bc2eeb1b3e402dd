import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../../base/json/value.ts";
import { warn } from "../../mcp/notices.ts";
import { HEADER_MISMATCH } from "../../mcp/protocol.ts";
import type { RawMessage } from "../../mcp/raw-message.ts";
import { line } from "../../mcp/replies.ts";
import { resultIn } from "../../mcp/server-message.ts";
import { asBody } from "../line-body.ts";
import { argumentMirror, headersOf, requestMirror } from "../mirror.ts";
import { ToolCatalog } from "../tool-catalog.ts";
import { type Endpoint, RemoteError } from "./endpoint.ts";
import { Exchange, unanswered } from "./exchange.ts";

/** Speaks the modern style to a remote server. Every header is built from the body that the gate judged. */
export class StatelessClient {
  private readonly endpoint: Endpoint;
  private readonly catalog = new ToolCatalog((params, signal) => this.listTools(params, signal));

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
  }

  async request(bytes: Buffer, method: string, params: JsonObject, exchange: Exchange): Promise<void> {
    const standard = requestMirror(method, params);
    if (method !== "tools/call") return this.post(bytes, headersOf(standard), exchange);
    const build = async (fresh: boolean) =>
      headersOf([...standard, ...argumentMirror(await this.catalog.mirroredBy(params, fresh), params)]);
    const headers = await build(false);
    try {
      await this.post(bytes, headers, exchange);
    } catch (error) {
      // The server refuses wrong headers before the tool starts, so the call can be sent again under a changed schema.
      const refused = error instanceof RemoteError && error.status === 400;
      if (!refused || error.reply?.read(["error", "code"]) !== HEADER_MISMATCH) throw error;
      const rebuilt = await build(true);
      if (isDeepStrictEqual(rebuilt, headers)) throw error;
      await this.post(bytes, rebuilt, exchange);
    }
  }

  async notify(bytes: Buffer, method: string, params: JsonObject, signal: AbortSignal): Promise<void> {
    const headers = headersOf(requestMirror(method, params));
    (await this.endpoint.send({ method: "POST", headers, body: asBody(bytes), signal })).resume();
  }

  /** Learns from a `tools/list` reply, and gives it without the tools for which no headers can be built. */
  usableTools(reply: RawMessage): Buffer {
    const valid = this.catalog.note(resultIn(reply.line));
    if (valid.every(Boolean)) return reply.line;
    const tools = reply.items(["result", "tools"]);
    for (const tool of tools.filter((_, index) => !valid[index])) {
      const name = String(JSON.parse(Buffer.from(tool, "latin1").toString()).name).slice(0, 128);
      warn(`The tool \`${name}\` is left out, because its schema has an invalid \`x-mcp-header\`.`);
    }
    return reply.with([["result", "tools"], `[${tools.filter((_, index) => valid[index]).join(",")}]`]);
  }

  private async post(bytes: Buffer, headers: Record<string, string>, exchange: Exchange): Promise<void> {
    const { signal } = exchange;
    await exchange.read(await this.endpoint.send({ method: "POST", headers, body: asBody(bytes), signal }));
    if (!exchange.reply) throw unanswered();
  }

  private async listTools(params: object, signal: AbortSignal): Promise<Buffer | undefined> {
    const exchange = new Exchange(randomUUID());
    signal.addEventListener("abort", () => exchange.abort());
    const bytes = line({ id: exchange.id, method: "tools/list", params });
    // The call that needs the list meets the same failure, and reports it.
    await this.request(bytes, "tools/list", params as JsonObject, exchange).catch(() => {});
    return exchange.reply?.line;
  }
}
