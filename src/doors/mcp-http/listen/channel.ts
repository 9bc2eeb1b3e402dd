import type { Decision } from "../../../base/decision.ts";
import { HttpError } from "../../http/reply.ts";
import type { ClientMessage } from "../../mcp/client-message.ts";
import { describeExit, warn, warnOfHold } from "../../mcp/notices.ts";
import { RawMessage } from "../../mcp/raw-message.ts";
import { Relay } from "../../mcp/relay.ts";
import { line } from "../../mcp/replies.ts";
import type { ProxyParts } from "../../mcp/stdio.ts";
import { type Interruption, ON_KILL, type Origin, type Upstream } from "../../mcp/upstream.ts";
import type { StopOptions } from "../../process/tree.ts";
import { Valve } from "../valve.ts";
import { Unread } from "./room.ts";

export interface ChannelEvents {
  deliver(message: RawMessage, origin: Origin | undefined): void;
  interrupted?(interruption: Interruption): void;
  /** Every open request has had its answer by now. */
  closed?(): void;
}

export interface ChannelOptions extends ProxyParts {
  /** Aborts, with a `Decision`, when the run is over. */
  stop: AbortSignal;
}

const SHUTTING_DOWN = "The proxy is shutting down.";
const ON_CLOSE: StopOptions = { patience: 0, grace: 500 };

/** All the channels of one proxy. They share its run, and so its fate. */
export class Channels {
  readonly unread = new Unread();
  private readonly options: ChannelOptions;
  private readonly all = new Set<Channel>();
  private closed = false;

  constructor(options: ChannelOptions) {
    this.options = options;
    const { gate, stop } = options;
    gate.onChange(() => {
      for (const channel of this.all) channel.offersChanged();
    });
    stop.addEventListener("abort", () => {
      for (const channel of this.all) channel.stop(stop.reason);
    });
  }

  open(events: ChannelEvents): Channel {
    if (this.closed) throw new HttpError(503, SHUTTING_DOWN);
    const channel = new Channel(this.options, events, this.unread);
    this.all.add(channel);
    void channel.gone.then(() => this.all.delete(channel));
    return channel;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.all].map((channel) => channel.close(SHUTTING_DOWN)));
  }
}

/** A relay with an upstream of its own: one child process, or one session with a remote server. */
export class Channel {
  /** Paused while the server is not keeping up with what it is sent. */
  readonly input = new Valve();
  /** Resolves when the channel is closed and its server has stopped. */
  readonly gone: Promise<void>;
  private readonly relay: Relay;
  private readonly upstream: Upstream | undefined;
  private beginClosing = (_why: string): void => {};
  private closing = false;

  constructor({ gate, server, connect, stop }: ChannelOptions, events: ChannelEvents, unread: Unread) {
    const origins = new WeakMap<object, Origin | undefined>();
    this.relay = new Relay({
      gate,
      server,
      toServer: (lines) => void (this.closing || this.upstream?.send(lines)),
      toClient: (lines) => {
        for (const bytes of lines) events.deliver(new RawMessage(bytes), origins.get(bytes));
        if (unread.congestion) void this.upstream?.output.pauseUntil(unread.congestion);
      },
      onHold: warnOfHold,
      onRewrite: (from, to) => void origins.set(to, origins.get(from)),
    });
    if (stop.aborted) this.relay.stop(stop.reason);
    else {
      this.upstream = connect({
        input: this.input,
        queue: this.relay.serverQueue,
        renewed: () => this.relay.serverRenewed(),
        interrupted: events.interrupted,
        take: (lines, origin) => {
          if (origin) for (const bytes of lines) origins.set(bytes, origin);
          this.relay.fromServer(lines, origin);
        },
      });
    }
    void this.upstream?.exited.then((exit) => {
      if (stop.aborted || this.closing) return;
      warn(describeExit(exit));
      void this.close(describeExit(exit));
    });
    this.gone = new Promise<string>((resolve) => {
      this.beginClosing = resolve;
    }).then(async (why) => {
      await this.relay.serverLeft(why);
      events.closed?.();
      await this.upstream?.stop(ON_CLOSE);
    });
  }

  get isOpen(): boolean {
    return !this.closing;
  }

  accept(message: ClientMessage): void {
    this.relay.accept(message, { at: Date.now() });
  }

  /** Sends a message of the proxy's own, as if from the client. */
  say(message: object): void {
    this.relay.fromClient([line(message)]);
  }

  offersChanged(): void {
    this.relay.offersChanged();
  }

  /** The relay stays, to answer in the server's place. */
  stop(decision: Decision): void {
    this.relay.stop(decision);
    void this.upstream?.stop(ON_KILL);
  }

  /** Nothing more is forwarded, not even a held call that is approved later. */
  close(why: string): Promise<void> {
    this.closing = true;
    this.beginClosing(why);
    return this.gone;
  }
}
