import { randomUUID } from "node:crypto";
import { HttpError } from "../../http/reply.ts";
import type { ClientMessage } from "../../mcp/client-message.ts";
import { type Id, type IdKey, isId, keyOf } from "../../mcp/ids.ts";
import { metaOf, SESSION_HEADER } from "../../mcp/protocol.ts";
import type { RawMessage } from "../../mcp/raw-message.ts";
import { ERRORS, errorReply, ID_IN_USE } from "../../mcp/replies.ts";
import type { Interruption, Origin } from "../../mcp/upstream.ts";
import type { Answer } from "./answer.ts";
import { Backlog } from "./backlog.ts";
import type { Channel, Channels } from "./channel.ts";

const MAX_OPEN_REQUESTS = 1024;
/** A reply that takes longer goes on a stream, which the client can resume. */
const QUICK_REPLY = 50;
const RETRY = 1000;
/** Earlier clients fail on an event with no data. */
const FIRST_PRIMED_VERSION = "2025-11-25";
/** These concern no request, so they go on the GET stream if there is one. */
const GENERAL = /\/list_changed$|^notifications\/resources\/updated$/;

/** What the client reads by one POST or GET, and by the GETs that resume it. */
interface Stream {
  number: number;
  answer?: Answer | undefined;
  method?: string | undefined;
  progress?: IdKey | undefined;
  /** Whether the client holds an event id from which to resume. */
  resumable?: boolean;
  onResume?: () => void;
}

/** One legacy client. It has a channel to itself, so its ids meet nobody else's and are never rewritten. */
export class Session {
  readonly id = randomUUID();
  readonly channel: Channel;
  private readonly general: Stream = { number: 0 };
  private readonly requests = new Map<IdKey, Stream>();
  private readonly byProgress = new Map<IdKey, Stream>();
  private readonly backlog = new Backlog();
  private serial = 0;
  private version = "";
  private connections = 0;
  private lastUsed = performance.now();

  constructor(channels: Channels, onClosed: () => void) {
    this.channel = channels.open({
      deliver: (message, origin) => this.deliver(message, origin),
      interrupted: (interruption) => this.interrupt(interruption),
      closed: () => {
        this.general.answer?.end();
        onClosed();
      },
    });
  }

  /** Milliseconds for which the client has had no connection open and sent nothing. */
  get idleFor(): number {
    return this.connections > 0 ? 0 : performance.now() - this.lastUsed;
  }

  get hasOpenRequests(): boolean {
    return this.requests.size > 0;
  }

  post(message: ClientMessage, answer: Answer): void {
    this.count(answer);
    if (message.id !== undefined) {
      this.request(message, message.id, answer);
      return;
    }
    this.channel.accept(message);
    answer.end();
    const { requestId } = message.params;
    // No reply follows a cancellation, except that the relay still waits for a tool list.
    if (message.method !== "notifications/cancelled" || !isId(requestId)) return;
    if (this.requests.get(keyOf(requestId))?.method !== "tools/list") this.forget(keyOf(requestId))?.answer?.end();
  }

  /** Opens the general stream, or takes up the one that `lastEventId` came from. False if that has nothing more. */
  get(lastEventId: string | undefined, answer: Answer): boolean {
    const [, number = 0, after] = /^(\d{1,15})-(\d{1,15})$/.exec(lastEventId ?? "")?.map(Number) ?? [];
    if (lastEventId !== undefined && after === undefined)
      throw new HttpError(400, "The Last-Event-ID header does not name an event of this session.");
    const stream = number === 0 ? this.general : [...this.requests.values()].find((open) => open.number === number);
    const missed = this.backlog.replay(number, after);
    if (!stream && missed.length === 0) return false;

    this.count(answer);
    answer.stream.retryAfter(RETRY);
    for (const { line, serial } of missed) answer.send(line, `${number}-${serial}`);
    // The older connection may be dead without this end knowing.
    stream?.answer?.end();
    if (stream) stream.answer = answer;
    else answer.end();
    if (stream === this.general && after === undefined) this.prime(stream);
    stream?.onResume?.();
    return true;
  }

  private request(message: ClientMessage, id: Id, answer: Answer): void {
    if (this.requests.size >= MAX_OPEN_REQUESTS)
      throw new HttpError(429, `This session has ${MAX_OPEN_REQUESTS} requests open. Wait for some to end.`);
    if (this.requests.has(keyOf(id))) {
      answer.finish(errorReply(undefined, ERRORS.invalidRequest, ID_IN_USE), { status: 400 });
      return;
    }
    const { method, params } = message;
    const token = metaOf(params).progressToken;
    const stream = { number: ++this.serial, answer, method, progress: isId(token) ? keyOf(token) : undefined };
    this.requests.set(keyOf(id), stream);
    if (stream.progress !== undefined) this.byProgress.set(stream.progress, stream);
    this.channel.accept(message);
    if (method === "initialize") answer.headers[SESSION_HEADER] = this.id;
    else if (answer.prefersStream) this.start(stream, answer);
    else answer.ifSilent(QUICK_REPLY, () => this.start(stream, answer));
  }

  private count(answer: Answer): void {
    if (!answer.connected) return;
    this.connections++;
    answer.onClose(() => {
      this.connections--;
      this.lastUsed = performance.now();
    });
  }

  private start(stream: Stream, answer: Answer): void {
    answer.stream.retryAfter(RETRY);
    this.prime(stream);
  }

  /** Gives the client an id to resume from before there is anything to say. */
  private prime(stream: Stream): void {
    if (this.version < FIRST_PRIMED_VERSION) return;
    stream.answer?.stream.send("", { id: `${stream.number}-${++this.serial}` });
    stream.resumable = true;
  }

  private deliver(message: RawMessage, origin: Origin | undefined): void {
    const { method, line } = message;
    if (method !== undefined) {
      const stream = this.streamFor(message, method, origin);
      const id = this.keep(stream, line);
      stream.answer?.send(line, id);
    } else if (message.isReply) this.reply(message);
  }

  private reply(message: RawMessage): void {
    const stream = this.forget(message.key(["id"]));
    const answer = stream?.answer;
    if (!stream || !answer) return;
    if (stream.method === "initialize" && this.version === "") {
      const version = message.read(["result", "protocolVersion"]);
      if (typeof version === "string" && answer.connected) this.version = version;
      else {
        delete answer.headers[SESSION_HEADER];
        void this.channel.close("The session did not open.");
      }
    }
    answer.finish(message.line, answer.started ? { id: this.keep(stream, message.line) } : {});
  }

  /** A stdio server does not say which request a message concerns, but every stream here leads to the same client. */
  private streamFor(message: RawMessage, method: string, origin: Origin | undefined): Stream {
    const token = method === "notifications/progress" ? message.key(["params", "progressToken"]) : undefined;
    const related = origin
      ? this.requests.get(keyOf(origin.request))
      : token !== undefined && this.byProgress.get(token);
    if (related && (isReadable(related) || related.resumable)) return related;
    if (GENERAL.test(method) && isReadable(this.general)) return this.general;
    for (const stream of this.requests.values()) if (isReadable(stream)) return stream;
    return this.general;
  }

  /** Returns the event's id. */
  private keep(stream: Stream, line: Buffer): string {
    const serial = ++this.serial;
    this.backlog.add({ stream: stream.number, serial, line }, isReadable(stream));
    return `${stream.number}-${serial}`;
  }

  /** The server wants to be polled, so the client is asked to poll, and sets the pace. */
  private interrupt({ request, wait, resume }: Interruption): void {
    const stream = this.requests.get(keyOf(request));
    const answer = stream?.answer;
    if (!stream || !answer || !isReadable(stream) || this.version < FIRST_PRIMED_VERSION) return;
    if (!stream.resumable) this.start(stream, answer);
    stream.onResume = resume;
    answer.stream.retryAfter(wait);
    answer.end();
  }

  private forget(key: IdKey | undefined): Stream | undefined {
    if (key === undefined) return undefined;
    const stream = this.requests.get(key);
    this.requests.delete(key);
    if (stream?.progress !== undefined && this.byProgress.get(stream.progress) === stream)
      this.byProgress.delete(stream.progress);
    return stream;
  }
}

function isReadable({ answer }: Stream): boolean {
  return answer?.streams === true && answer.connected;
}
