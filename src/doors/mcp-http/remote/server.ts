import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../base/errors.ts";
import { type ClientMessage, readClientMessage } from "../../mcp/client-message.ts";
import { type Id, type IdKey, isId, keyOf } from "../../mcp/ids.ts";
import { warn } from "../../mcp/notices.ts";
import { claimedVersion } from "../../mcp/protocol.ts";
import type { RawMessage } from "../../mcp/raw-message.ts";
import { ERRORS, errorReply } from "../../mcp/replies.ts";
import type { Downstream, Upstream } from "../../mcp/upstream.ts";
import type { Exit, StopOptions } from "../../process/tree.ts";
import { Valve } from "../valve.ts";
import { type Endpoint, RemoteError, Unreachable } from "./endpoint.ts";
import { Exchange } from "./exchange.ts";
import { SessionClient } from "./session.ts";
import { StatelessClient } from "./stateless.ts";

/** For cancellations to arrive, and then again for the session's end. */
const FAREWELL = 1000;
/** Past this many notifications under way, the client is not read. Each holds a connection. */
const MAX_UNDER_WAY = 1024;
/** Nor is it read past this many bytes under way. A message is kept until it is answered, in case it must be sent again. */
const MAX_KEPT = 128 << 20;
/** About what a message costs beyond its own bytes. */
const OVERHEAD = 8 << 10;

interface OpenRequest {
  exchange: Exchange;
  modern: boolean;
  /** Absent on a subscription, which does not end by itself. */
  done: Promise<void> | undefined;
}

/** A Streamable HTTP server, as an upstream that takes and gives lines. Each message's own body picks the style. */
export class RemoteServer implements Upstream {
  readonly output = new Valve();
  readonly started: Promise<void>;
  readonly exited: Promise<Exit>;
  private readonly downstream: Downstream;
  private readonly session: SessionClient;
  private readonly stateless: StatelessClient;
  private readonly open = new Map<IdKey, OpenRequest>();
  private readonly notices = new Set<Promise<void>>();
  private readonly closing = new AbortController();
  private kept = 0;
  private onRoom: (() => void) | undefined;
  private markStarted = (): void => {};
  private beginExit = (): void => {};

  constructor(endpoint: Endpoint, downstream: Downstream) {
    this.downstream = downstream;
    this.stateless = new StatelessClient(endpoint);
    this.session = new SessionClient(endpoint, {
      take: (message) => this.takeUnprompted(message),
      interrupted: (interruption) => downstream.interrupted?.(interruption),
      renewed: downstream.renewed,
      valve: this.output,
    });
    setMaxListeners(0, this.closing.signal);
    this.started = new Promise((resolve) => {
      this.markStarted = resolve;
    });
    this.exited = new Promise<void>((resolve) => {
      this.beginExit = resolve;
    }).then(() => this.exit());
  }

  send(lines: Buffer[]): void {
    if (this.closing.signal.aborted) return;
    for (const bytes of lines) {
      // The relay forwards only what it could read.
      const message = readClientMessage(bytes) as ClientMessage;
      void this.keep(bytes, message.id === undefined ? this.notify(message) : this.request(message, message.id));
    }
    if (this.notices.size > MAX_UNDER_WAY) void this.downstream.input.pauseUntil(Promise.all(this.notices));
  }

  async stop({ patience }: StopOptions): Promise<void> {
    const answers = Promise.all([...this.open.values()].map(({ done }) => done));
    await Promise.race([answers, sleep(patience), this.exited]);
    this.beginExit();
    await this.exited;
  }

  private async exit(): Promise<Exit> {
    for (const { exchange } of this.open.values()) exchange.abort();
    await Promise.race([Promise.all(this.notices), sleep(FAREWELL)]);
    this.closing.abort();
    await this.session.close(AbortSignal.timeout(FAREWELL)).catch(() => {});
    return { code: 0, signal: null };
  }

  private async keep({ length }: Buffer, done: Promise<void>): Promise<void> {
    this.kept += length + OVERHEAD;
    if (this.kept > MAX_KEPT && !this.onRoom) {
      const room = new Promise<void>((resolve) => {
        this.onRoom = resolve;
      });
      void this.downstream.input.pauseUntil(room);
    }
    await done;
    this.kept -= length + OVERHEAD;
    if (this.kept > MAX_KEPT) return;
    this.onRoom?.();
    this.onRoom = undefined;
  }

  private request(message: ClientMessage, id: Id): Promise<void> {
    const { bytes, params } = message;
    const method = message.method as string;
    const modern = claimedVersion(params) !== undefined;
    const deliver = (received: RawMessage) => {
      const isList = modern && method === "tools/list" && received.isReply;
      this.downstream.take([isList ? this.stateless.usableTools(received) : received.line], { request: id });
    };
    const exchange = new Exchange(id, deliver, this.output);
    const sent = modern
      ? this.stateless.request(bytes, method, params, exchange)
      : this.session.request(message, exchange);
    const done = sent
      .catch((error) => this.fail(exchange, error))
      .then(() => {
        if (this.open.get(keyOf(id))?.exchange === exchange) this.open.delete(keyOf(id));
        this.markStarted();
      });
    this.open.set(keyOf(id), { exchange, modern, done: method === "subscriptions/listen" ? undefined : done });
    return done;
  }

  private fail(exchange: Exchange, error: unknown): void {
    if (exchange.signal.aborted || exchange.reply) return;
    const { status = 502, reply } = error instanceof RemoteError ? error : {};
    const own = reply && exchange.own(reply);
    if (!own) warn(messageOf(error));
    const answer = own?.line ?? errorReply(exchange.id, ERRORS.internal, messageOf(error));
    this.downstream.take([answer], { request: exchange.id, status, unreachable: error instanceof Unreachable });
  }

  private async notify(message: ClientMessage): Promise<void> {
    const { bytes, method, params } = message;
    if (method === "notifications/cancelled") {
      const cancelled = isId(params.requestId) ? this.open.get(keyOf(params.requestId)) : undefined;
      cancelled?.exchange.abort();
      // In the modern style, closing the stream is the cancellation.
      if (!cancelled || cancelled.modern) return;
    }
    const { signal } = this.closing;
    const sent =
      method !== undefined && claimedVersion(params) !== undefined
        ? this.stateless.notify(bytes, method, params, signal)
        : this.session.notify(message, signal);
    const notice = sent
      .catch((error) => void (signal.aborted || warn(messageOf(error))))
      .then(() => {
        this.notices.delete(notice);
      });
    this.notices.add(notice);
    await notice;
  }

  private takeUnprompted(message: RawMessage): void {
    const key = message.isReply ? message.key(["id"]) : undefined;
    if (key !== undefined) this.open.get(key)?.exchange.take(message);
    else if (message.method !== undefined) this.downstream.take([message.line]);
  }
}
