import { HttpError } from "../../http/reply.ts";
import type { Channels } from "./channel.ts";
import { Session } from "./session.ts";

export interface SessionLimits {
  most: number;
  /** Milliseconds. */
  idle: number;
}

/** A client that is between two requests is not idle. */
const LEAST_IDLE_TO_EVICT = 5000;

/** The legacy sessions that are open. Most clients never end theirs, and each may hold a process. */
export class Sessions {
  private readonly channels: Channels;
  private readonly limits: SessionLimits;
  private readonly onEmpty: () => void;
  private readonly all = new Map<string, Session>();

  /** `onEmpty` is told when the last client has left, which a server that crashes does not count as. */
  constructor(channels: Channels, limits: SessionLimits, onEmpty: () => void) {
    this.onEmpty = onEmpty;
    this.channels = channels;
    this.limits = limits;
    setInterval(() => this.sweep(), Math.min(limits.idle / 2, 60_000)).unref();
  }

  open(): Session {
    if (this.all.size >= this.limits.most) this.makeRoom();
    const session: Session = new Session(this.channels, () => this.all.delete(session.id));
    this.all.set(session.id, session);
    return session;
  }

  find(id: string): Session {
    const session = this.all.get(id);
    if (session?.channel.isOpen) return session;
    throw new HttpError(404, "This session has ended. Start another with `initialize`.");
  }

  end(session: Session, why: string): void {
    this.all.delete(session.id);
    void session.channel.close(why);
    if (this.all.size === 0) this.onEmpty();
  }

  private makeRoom(): void {
    const [idlest] = [...this.all.values()]
      .filter((session) => !session.hasOpenRequests && session.idleFor >= LEAST_IDLE_TO_EVICT)
      .sort((a, b) => b.idleFor - a.idleFor);
    if (!idlest) {
      const message = `All ${this.limits.most} sessions are in use. End one, or raise --max-sessions.`;
      throw new HttpError(503, message, { "retry-after": String(LEAST_IDLE_TO_EVICT / 1000) });
    }
    this.end(idlest, "The session was ended to make room for another.");
  }

  private sweep(): void {
    for (const session of this.all.values())
      if (session.idleFor >= this.limits.idle) this.end(session, "The session was idle for too long.");
  }
}
