import type { OutgoingHttpHeaders, ServerResponse } from "node:http";

/** Under the idle limits of common reverse proxies. */
const KEEP_ALIVE = 15_000;
const MAX_UNREAD = 64 << 20;

export interface EventFields {
  id?: string | undefined;
  event?: string | undefined;
}

/** Writes server-sent events to one response. */
export class EventStream {
  private readonly response: ServerResponse;

  constructor(response: ServerResponse, headers?: OutgoingHttpHeaders) {
    this.response = response;
    response.writeHead(200, {
      "content-type": "text/event-stream",
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
      ...headers,
    });
    response.flushHeaders();
    if (response.destroyed) return;
    const timer = setInterval(() => this.write(":\n\n"), KEEP_ALIVE).unref();
    response.on("close", () => clearInterval(timer));
  }

  /** A line break in `data` starts another `data:` line, so nothing in it can pass for a field or an event. */
  send(data: Buffer | string, { id, event }: EventFields = {}): void {
    // Latin-1 maps bytes to characters one to one.
    const bytes = (typeof data === "string" ? Buffer.from(data) : data).toString("latin1");
    const fields = (event === undefined ? "" : `event: ${event}\n`) + (id === undefined ? "" : `id: ${id}\n`);
    this.write(`${fields}data: ${bytes.replace(/\r\n?|\n/g, "\ndata: ")}\n\n`);
  }

  /** Tells the reader how many milliseconds to wait before it reconnects. */
  retryAfter(milliseconds: number): void {
    this.write(`retry: ${milliseconds}\n\n`);
  }

  end(): void {
    this.response.end();
  }

  private write(text: string): void {
    // A reader that has stalled is dropped, so that it cannot use up this process's memory.
    if (this.response.writableLength > MAX_UNREAD) this.response.destroy();
    else if (!this.response.writableEnded) this.response.write(text, "latin1");
  }
}
