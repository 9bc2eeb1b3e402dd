import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { ClientMessage } from "../../mcp/client-message.ts";
import type { Id } from "../../mcp/ids.ts";
import { warn } from "../../mcp/notices.ts";
import { SESSION_HEADER, VERSION_HEADER } from "../../mcp/protocol.ts";
import type { RawMessage } from "../../mcp/raw-message.ts";
import { line } from "../../mcp/replies.ts";
import type { Interruption } from "../../mcp/upstream.ts";
import { asBody } from "../line-body.ts";
import type { Valve } from "../valve.ts";
import { type Endpoint, RemoteError } from "./endpoint.ts";
import { Exchange, unanswered } from "./exchange.ts";
import { type Cursor, isEventStream, readMessages } from "./responses.ts";

const RETRY = { usual: 1000, least: 50, most: 60_000 };
const MAX_FAILED_RESUMPTIONS = 5;
const RENEWAL_TIMEOUT = 60_000;

export interface SessionEvents {
  /** A message on the stream that belongs to no request. */
  take(message: RawMessage): void;
  interrupted(interruption: Interruption): void;
  renewed(): void;
  valve: Valve;
}

/** Speaks the legacy style to a remote server: one session, its GET stream, and resumption. */
export class SessionClient {
  private readonly endpoint: Endpoint;
  private readonly events: SessionEvents;
  /** Replaced whole by each new session. */
  private headers: OutgoingHttpHeaders = {};
  private opening: { id: Id; bytes: Buffer } | undefined;
  /** Separate POSTs can overtake each other, so all else waits for the two that open a session. */
  private ready: Promise<unknown> = Promise.resolve();
  private renewal: Promise<void> | undefined;
  private listening = new AbortController();
  private closed = false;

  constructor(endpoint: Endpoint, events: SessionEvents) {
    this.endpoint = endpoint;
    this.events = events;
  }

  async request({ method, bytes }: ClientMessage, exchange: Exchange): Promise<void> {
    if (method === "initialize") return this.inTurn(() => this.initialize(bytes, exchange));
    await this.ready;
    const used = this.headers;
    let response = await this.post(bytes, exchange.signal);
    // The server has forgotten the session, so it has not run the request. A stdio client could not start another.
    if (response.statusCode === 404 && used[SESSION_HEADER] !== undefined) {
      response.resume();
      await (this.headers === used ? this.renew() : this.renewal);
      response = await this.post(bytes, exchange.signal);
    }
    await this.follow(response, exchange);
  }

  /** Sends a notification, or a reply to the server. */
  async notify({ method, bytes }: ClientMessage, signal: AbortSignal): Promise<void> {
    if (method === "notifications/initialized") return this.inTurn(() => this.confirm(bytes, signal));
    // A server may want a reply before it finishes opening.
    if (method !== undefined) await this.ready;
    (await this.post(bytes, signal)).resume();
  }

  async close(signal: AbortSignal): Promise<void> {
    this.closed = true;
    this.listening.abort();
    if (this.headers[SESSION_HEADER] === undefined) return;
    (await this.endpoint.send({ method: "DELETE", headers: this.headers, signal })).resume();
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.ready.then(step);
    this.ready = done.catch(() => {});
    return done;
  }

  private async initialize(bytes: Buffer, exchange: Exchange): Promise<void> {
    const { id, signal } = exchange;
    const response = await this.endpoint.send({ method: "POST", headers: {}, body: asBody(bytes), signal });
    const session = response.headers[SESSION_HEADER];
    if (response.statusCode === 200) this.headers = session === undefined ? {} : { [SESSION_HEADER]: session };
    await this.follow(response, exchange);
    const version = exchange.reply?.read(["result", "protocolVersion"]);
    if (typeof version === "string" && /^[!-~]+$/.test(version)) this.headers[VERSION_HEADER] = version;
    this.opening = { id, bytes };
  }

  private async confirm(bytes: Buffer, signal: AbortSignal): Promise<void> {
    (await this.post(bytes, signal)).resume();
    if (this.closed) return;
    this.listening.abort();
    this.listening = new AbortController();
    this.listen(this.listening.signal).catch(() => {});
  }

  /** Repeats the client's own opening, once for all the requests that found the session gone. */
  private renew(): Promise<void> {
    this.renewal ??= this.inTurn(async () => {
      if (!this.opening || this.closed) return;
      const exchange = new Exchange(this.opening.id);
      const timer = setTimeout(() => exchange.abort(), RENEWAL_TIMEOUT).unref();
      await this.initialize(this.opening.bytes, exchange);
      await this.confirm(line({ method: "notifications/initialized" }), exchange.signal);
      clearTimeout(timer);
      this.events.renewed();
      warn(`${this.endpoint.origin} had ended the session, so a new one was started.`);
    }).finally(() => {
      this.renewal = undefined;
    });
    return this.renewal;
  }

  private post(bytes: Buffer, signal: AbortSignal): Promise<IncomingMessage> {
    return this.endpoint.send({ method: "POST", headers: this.headers, body: asBody(bytes), signal });
  }

  /** The stream from `cursor` on. Undefined is a failure that may pass; a refusal is thrown. */
  private async get(session: OutgoingHttpHeaders, { lastEventId }: Cursor, signal: AbortSignal) {
    const headers = { ...session, ...(lastEventId && { "last-event-id": lastEventId }) };
    const response = await this.endpoint.send({ method: "GET", headers, signal }).catch((error) => {
      if (error instanceof RemoteError) return undefined;
      throw error;
    });
    if (!response || isEventStream(response)) return response;
    response.resume();
    const status = response.statusCode ?? 0;
    // 409 says that the server has not yet noticed the last stream break.
    if (status >= 500 || status === 409 || status === 429) return undefined;
    throw unanswered();
  }

  /** Reads a request's stream to its reply, taking it up again where it breaks. The request is never repeated. */
  private async follow(response: IncomingMessage, exchange: Exchange): Promise<void> {
    const { id, cursor, signal } = exchange;
    const session = this.headers;
    await exchange.read(response);
    for (let failures = 0; !exchange.reply; ) {
      signal.throwIfAborted();
      if (cursor.lastEventId === undefined || failures === MAX_FAILED_RESUMPTIONS) throw unanswered();
      const wait = delay(cursor, failures);
      await new Promise<void>((resume) => {
        setTimeout(resume, wait).unref();
        if (failures === 0) this.events.interrupted({ request: id, wait, resume });
      });
      if (exchange.reply) return;
      const resumed = await this.get(session, cursor, signal);
      failures = resumed ? 0 : failures + 1;
      if (resumed) await exchange.read(resumed);
    }
  }

  private async listen(signal: AbortSignal): Promise<void> {
    const { take, valve } = this.events;
    const cursor: Cursor = {};
    for (let failures = 0; ; ) {
      const response = await this.get(this.headers, cursor, signal);
      failures = response ? 0 : failures + 1;
      if (response) await readMessages(response, { take, cursor, valve });
      await sleep(delay(cursor, failures), undefined, { signal, ref: false });
    }
  }
}

function delay({ retry = RETRY.usual }: Cursor, failures: number): number {
  return Math.min(Math.max(retry, RETRY.least) * 2 ** failures, RETRY.most);
}
