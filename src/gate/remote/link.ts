import type { Agent, ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import { LONGEST_TIMER } from "../../base/duration.ts";
import type { GatelatchError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import type { SidecarAddress } from "./address.ts";
import { causeOf, nonsense, PATIENCE, readReply, TOO_LATE, unavailable } from "./replies.ts";

/** A large call gets one more millisecond for each of this many characters. */
const SLOWEST_READING = 2000;
const MAX_ANSWER = 256 << 20;
const MAX_SOCKETS = 32;
/** Under the sidecar's own limit, so that it never closes a connection just as it is used again. */
const IDLE_LIMIT = 60_000;

type Transport = Pick<typeof import("node:http"), "request" | "Agent">;

export interface Sending {
  /** Further milliseconds that the answer may take. Such a request has a connection to itself. */
  slack?: number | undefined;
  signal?: AbortSignal | undefined;
  traceparent?: string | undefined;
}

/** JSON over HTTP to one sidecar. Nothing is sent twice, and whatever is not its answer is `store_unavailable`. */
export class Link {
  readonly address: SidecarAddress;
  private readonly transport: Transport;
  private readonly agent: Agent;
  private lastAnswer = Number.NEGATIVE_INFINITY;

  private constructor(address: SidecarAddress, transport: Transport) {
    this.address = address;
    this.transport = transport;
    this.agent = new transport.Agent({ keepAlive: true, maxSockets: MAX_SOCKETS, timeout: IDLE_LIMIT });
  }

  static async open(address: SidecarAddress): Promise<Link> {
    return new Link(address, await (address.url.protocol === "https:" ? import("node:https") : import("node:http")));
  }

  get(path: string, query: object = {}, sending?: Sending): Promise<JsonObject> {
    return this.exchange(withQuery(path, query), undefined, sending);
  }

  post(path: string, body: object = {}, sending?: Sending): Promise<JsonObject> {
    return this.exchange(path, writeJson(body), sending);
  }

  /** Opens an event stream, which ends if it is silent for `silence` milliseconds. */
  stream(path: string, query: object, silence: number, signal: AbortSignal): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const request = this.start("GET", withQuery(path, query), { agent: false, signal, timeout: PATIENCE });
      request.on("timeout", () => request.destroy(new Error("it has gone quiet")));
      request.on("error", (error) => reject(unavailable(this.address, causeOf(error))));
      request.on("response", (response) => {
        const isStream = response.statusCode === 200 && response.headers["content-type"] === "text/event-stream";
        if (!isStream) return void this.read(response).then(() => reject(this.nonsense()), reject);
        request.setTimeout(silence);
        resolve(response);
      });
      request.end();
    });
  }

  close(): void {
    this.agent.destroy();
  }

  nonsense(): GatelatchError {
    return nonsense(this.address);
  }

  private start(method: string, path: string, options: RequestOptions): ClientRequest {
    const { url, socket: socketPath, token } = this.address;
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    // No variable of the environment may switch off the check of a certificate.
    const settings = {
      method,
      path: url.pathname.replace(/\/$/, "") + path,
      socketPath,
      headers,
      rejectUnauthorized: true,
    };
    return this.transport.request(url, { ...settings, ...options });
  }

  private exchange(
    path: string,
    body: string | undefined,
    { slack, signal, traceparent }: Sending = {},
  ): Promise<JsonObject> {
    const patience = Math.min(PATIENCE + (slack ?? 0) + (body?.length ?? 0) / SLOWEST_READING, LONGEST_TIMER);
    return new Promise((resolve, reject) => {
      const agent = slack === undefined && this.agent;
      const request = this.start(body === undefined ? "GET" : "POST", path, { agent, signal });
      if (traceparent) request.setHeader("traceparent", traceparent);
      let sentAt = Number.POSITIVE_INFINITY;
      const timer = setTimeout(() => {
        // Time in the queue behind a burst of calls does not count, as long as those are being answered.
        const since = performance.now() - PATIENCE / 2;
        if (this.lastAnswer > since && sentAt > since) return void timer.refresh();
        reject(unavailable(this.address, TOO_LATE));
        request.destroy();
      }, patience);
      request.on("socket", () => {
        sentAt = performance.now();
      });
      request.on("close", () => clearTimeout(timer));
      request.on("error", (error) => reject(unavailable(this.address, causeOf(error))));
      request.on("response", (response) => this.read(response).then(resolve, reject));
      request.end(body);
    });
  }

  private async read(response: IncomingMessage): Promise<JsonObject> {
    const text = await bodyOf(response).catch(() => Promise.reject(this.nonsense()));
    this.lastAnswer = performance.now();
    return readReply(this.address, response.statusCode ?? 0, text);
  }
}

function withQuery(path: string, query: object): string {
  const given = Object.entries(query).flatMap(([key, value]): [string, string][] =>
    value === undefined ? [] : [[key, String(value)]],
  );
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}

function bodyOf(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    response.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_ANSWER) response.destroy(new Error("The answer is too large."));
      else chunks.push(chunk);
    });
    response.on("end", () => resolve(Buffer.concat(chunks).toString()));
    response.on("error", reject);
  });
}

/** A run's name or a request's id, as one piece of a path. */
export function segment(name: string): string {
  return encodeURIComponent(name.toWellFormed());
}
