import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { messageOf } from "../../../base/errors.ts";
import type { RawMessage } from "../../mcp/raw-message.ts";
import { Login } from "./login.ts";

const MAX_REDIRECTS = 5;
const MAX_CONNECTIONS = 8192;
const CONNECT_TIMEOUT = 30_000;
/** Shorter than servers keep a connection. A call sent on one that is closing fails, and cannot safely be repeated. */
const IDLE_CONNECTION = 4000;

/** A request that failed at the HTTP level. Its message is for the client, and holds no credential. */
export class RemoteError extends Error {
  override name = "RemoteError";
  readonly status: number | undefined;
  /** The server's own JSON-RPC error, if it sent one. */
  readonly reply: RawMessage | undefined;

  constructor(message: string, status?: number, reply?: RawMessage) {
    super(message);
    this.status = status;
    this.reply = reply;
  }
}

/** The server could not be reached, or would not let the proxy in, so no other request would fare better. */
export class Unreachable extends RemoteError {}

export interface Sending {
  method: "POST" | "GET" | "DELETE";
  headers: OutgoingHttpHeaders;
  body?: Buffer;
  signal: AbortSignal;
}

/** One server's URL with its credentials, which go to that origin and no other. `fetch` would time long calls out. */
export class Endpoint {
  readonly origin: string;
  private readonly url: URL;
  private readonly configured: Record<string, string>;
  private readonly login: Login | undefined;
  private readonly transport: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(url: URL, headers: Record<string, string>, stateFolder: string) {
    this.origin = url.origin;
    this.url = url;
    this.configured = headers;
    this.login = "authorization" in headers ? undefined : new Login(url, stateFolder);
    this.transport = url.protocol === "https:" ? https : http;
    this.agent = new this.transport.Agent({ keepAlive: true, maxSockets: MAX_CONNECTIONS, timeout: IDLE_CONNECTION });
  }

  /** Resolves when the response begins. A request is sent again only when the server has said that it did not run. */
  async send(sending: Sending): Promise<IncomingMessage> {
    const token = this.login?.token;
    let response = await this.follow(sending, token);
    if (response.statusCode === 401) {
      response.resume();
      const renewed = await this.login?.renew(token);
      if (renewed) response = await this.follow(sending, renewed);
    }
    const challenge = response.headers["www-authenticate"] ?? "";
    if (response.statusCode !== 401 && !(response.statusCode === 403 && challenge.includes("insufficient_scope")))
      return response;
    response.resume();
    const advice = (/\bbearer\b/i.test(challenge) && this.login?.advice(challenge)) || "Check the proxy's --header.";
    const Failure = response.statusCode === 401 ? Unreachable : RemoteError;
    throw new Failure(`${this.origin} wants other credentials (HTTP ${response.statusCode}). ${advice}`);
  }

  private async follow(sending: Sending, token: string | undefined): Promise<IncomingMessage> {
    let url = this.url;
    for (let hops = 0; ; hops++) {
      const response = await this.request(url, sending, token);
      const { statusCode = 0, headers } = response;
      if (statusCode < 300 || statusCode >= 400 || headers.location === undefined) return response;
      response.resume();
      const next = URL.canParse(headers.location, url.href) ? new URL(headers.location, url) : undefined;
      // The other codes turn a POST into a GET.
      const repeats = statusCode === 307 || statusCode === 308;
      if (next?.origin !== this.origin || !repeats || hops === MAX_REDIRECTS) {
        throw new RemoteError(
          `${this.origin} redirects (HTTP ${statusCode}) to ${next?.origin ?? "an invalid URL"}, and Gatelatch does not follow. Give --url the final address.`,
        );
      }
      url = next;
    }
  }

  private request(url: URL, { method, headers, body, signal }: Sending, token?: string): Promise<IncomingMessage> {
    signal.throwIfAborted();
    const all = {
      "user-agent": "gatelatch",
      accept: method === "GET" ? "text/event-stream" : "application/json, text/event-stream",
      ...(body && { "content-type": "application/json" }),
      ...this.configured,
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    };
    return new Promise((resolve, reject) => {
      const request = this.transport.request(url, { method, headers: all, agent: this.agent, signal }, resolve);
      let connected = false;
      request.on("socket", (socket) => {
        connected = request.reusedSocket;
        if (connected) return;
        const timer = setTimeout(() => request.destroy(new Error("no answer")), CONNECT_TIMEOUT).unref();
        socket.once(this.transport === https ? "secureConnect" : "connect", () => {
          connected = true;
          clearTimeout(timer);
        });
      });
      request.on("error", (error: NodeJS.ErrnoException) => {
        const why = error.code ?? messageOf(error);
        const message = connected
          ? `The connection to ${this.origin} broke (${why}). The request may have run.`
          : `Could not connect to ${this.origin} (${why}). The request was not sent.`;
        reject(connected ? new RemoteError(message) : new Unreachable(message));
      });
      request.end(body);
    });
  }
}
