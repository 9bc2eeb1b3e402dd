import type { IncomingMessage } from "node:http";
import { writeJson } from "../../../base/json/write.ts";
import { type Id, keyOf } from "../../mcp/ids.ts";
import { RawMessage } from "../../mcp/raw-message.ts";
import { Valve } from "../valve.ts";
import { RemoteError } from "./endpoint.ts";
import { type Cursor, type Reader, readMessages } from "./responses.ts";

/** A stream should end with its reply, which leaves the connection fit for another request. */
const LINGER = 1000;

/** One request to a remote server, until its reply. */
export class Exchange implements Reader {
  readonly id: Id;
  readonly cursor: Cursor = {};
  readonly valve: Valve;
  reply: RawMessage | undefined;
  private readonly controller = new AbortController();
  private readonly deliver: (message: RawMessage) => void;
  private onReply: (() => void) | undefined;

  /** With no `deliver`, the request is the proxy's own and the client hears nothing of it. */
  constructor(id: Id, deliver: (message: RawMessage) => void = () => {}, valve = new Valve()) {
    this.id = id;
    this.deliver = deliver;
    this.valve = valve;
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** A request that has not been sent by now never will be. */
  abort(): void {
    this.controller.abort();
  }

  readonly take = (message: RawMessage): void => {
    if (this.reply || this.signal.aborted) return;
    if (message.isReply) {
      this.reply = this.own(message);
      if (!this.reply) return;
      this.deliver(this.reply);
      this.onReply?.();
    } else if (message.method !== undefined) this.deliver(message);
  };

  /** Resolves at the reply, or else at the end of the response. */
  async read(response: IncomingMessage): Promise<void> {
    const replied = new Promise<void>((resolve) => {
      this.onReply = resolve;
    });
    await Promise.race([readMessages(response, this), replied]);
    if (!response.complete) setTimeout(() => response.complete || response.destroy(), LINGER).unref();
  }

  /** The reply if it is to this request. An error found before the server read the id is given that id. */
  own(reply: RawMessage): RawMessage | undefined {
    if (reply.key(["id"]) === keyOf(this.id)) return reply;
    const error = reply.source(["error"]);
    if (error === undefined) return undefined;
    const head = Buffer.from(`{"jsonrpc":"2.0","id":${writeJson(this.id)},"error":`);
    return new RawMessage(Buffer.concat([head, Buffer.from(`${error}}\n`, "latin1")]));
  }
}

export function unanswered(): RemoteError {
  return new RemoteError("The server's stream ended before it had answered. The request may have run.");
}
