import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpError } from "../../http/reply.ts";

// Each message has a limit, but there can be thousands of connections. These bound what they all hold together.

const MAX_WAITING = 128 << 20;
/** Small requests have this much more, so that a cancellation gets past large ones that have stalled. */
const RESERVE = 32 << 20;
/** About what a request costs before it has a body. */
const SMALL = 16 << 10;

const MAX_UNREAD = 128 << 20;
const PATIENCE = 60_000;
const LOOK = 20;

const FULL = new HttpError(
  503,
  "The proxy is holding all the requests that it can. This one was not sent: try again.",
  {
    "retry-after": "1",
  },
);

/** Is asked as a request's body grows. */
export type Objection = (size: number) => HttpError | undefined;

/** Requests that are being received, or that wait for a server to take them. */
export class WaitingRoom {
  private used = 0;

  async hold(work: (objection: Objection) => Promise<void>): Promise<void> {
    if (this.used + SMALL > MAX_WAITING + RESERVE) throw FULL;
    let held = SMALL;
    this.used += held;
    try {
      await work((size) => {
        if (size <= held) return undefined;
        if (this.used + size - held > MAX_WAITING) return FULL;
        this.used += size - held;
        held = size;
        return undefined;
      });
    } finally {
      this.used -= held;
    }
  }
}

/** Responses that their clients have yet to read. */
export class Unread {
  /** Present while they hold too much, and no more should be read from any server. */
  congestion: Promise<void> | undefined;
  private readonly responses = new Set<ServerResponse>();

  note(response: ServerResponse): void {
    if (response.writableLength <= SMALL) return;
    this.responses.add(response);
    if (!this.congestion && this.isFull()) this.congestion = this.drain();
  }

  private isFull(): boolean {
    let size = 0;
    for (const response of this.responses) {
      if (response.writableFinished || response.req.socket.destroyed) this.responses.delete(response);
      else size += response.writableLength;
    }
    return size > MAX_UNREAD;
  }

  /** Clients that have stalled are dropped in the end, since they hold up the others. */
  private async drain(): Promise<void> {
    const deadline = performance.now() + PATIENCE;
    do {
      await sleep(LOOK, undefined, { ref: false });
      if (performance.now() < deadline) continue;
      for (const { writableLength, req } of this.responses) if (writableLength > SMALL) req.socket.destroy();
    } while (this.isFull());
    this.congestion = undefined;
  }
}
