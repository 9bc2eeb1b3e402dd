import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { EventStream } from "../../http/event-stream.ts";
import { HttpError, sendJson } from "../../http/reply.ts";
import { asBody } from "../line-body.ts";
import type { Unread } from "./room.ts";

/** The response to one HTTP request: plain JSON if the reply is all that there is to say, and otherwise a stream. */
export class Answer {
  /** Whether the client takes a stream at all, and whether it lists that first. */
  readonly streams: boolean;
  readonly prefersStream: boolean;
  readonly headers: OutgoingHttpHeaders = {};
  private readonly response: ServerResponse;
  private readonly unread: Unread;
  private readonly takesJson: boolean;
  private events: EventStream | undefined;

  constructor({ headers }: IncomingMessage, response: ServerResponse, unread: Unread) {
    const accept = (headers.accept ?? "*/*").toLowerCase();
    const json = accept.search(/application\/json|(?:application|\*)\/\*/);
    const stream = accept.indexOf("text/event-stream");
    if (json < 0 && stream < 0) throw new HttpError(406, "Send `Accept: application/json, text/event-stream`.");
    this.response = response;
    this.unread = unread;
    this.takesJson = json >= 0;
    this.streams = stream >= 0;
    this.prefersStream = this.streams && (json < 0 || stream < json);
  }

  get connected(): boolean {
    return !this.response.destroyed && !this.response.writableEnded;
  }

  get started(): boolean {
    return this.events !== undefined;
  }

  get stream(): EventStream {
    this.events ??= new EventStream(this.response, this.headers);
    return this.events;
  }

  /** Calls back when the response is complete, or the client has gone. */
  onClose(listener: () => void): void {
    this.response.on("close", listener);
  }

  /** Calls back if nothing has been sent in that time, and the client takes a stream. */
  ifSilent(milliseconds: number, listener: () => void): void {
    if (!this.streams) return;
    const timer = setTimeout(() => this.connected && !this.started && listener(), milliseconds).unref();
    this.onClose(() => clearTimeout(timer));
  }

  send(line: Buffer, id?: string): void {
    if (!this.streams || !this.connected) return;
    this.stream.send(asBody(line), { event: "message", id });
    this.unread.note(this.response);
  }

  /** A stream that has started has its status already. */
  finish(line: Buffer, { status = 200, id }: { status?: number; id?: string } = {}): void {
    if (!this.connected) return;
    if (!this.started && (this.takesJson || status !== 200)) {
      sendJson(this.response, status, asBody(line), this.headers);
      this.unread.note(this.response);
    } else {
      this.send(line, id);
      this.end();
    }
  }

  /** Ends without a reply. */
  end(): void {
    if (!this.connected) return;
    if (this.started) this.stream.end();
    else this.response.writeHead(202, this.headers).end();
  }
}
