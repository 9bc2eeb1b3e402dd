import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isJsonObject, type JsonObject } from "../../../base/json/value.ts";
import type { ClientMessage } from "../../mcp/client-message.ts";
import {
  CAPABILITIES_KEY,
  claimedVersion,
  HEADER_MISMATCH,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  MODERN_VERSION,
  metaOf,
  SUBSCRIPTION_KEY,
  UNSUPPORTED_VERSION,
  VERSION_KEY,
} from "../../mcp/protocol.ts";
import { RawMessage } from "../../mcp/raw-message.ts";
import { ERRORS, errorReply, line } from "../../mcp/replies.ts";
import { resultIn } from "../../mcp/server-message.ts";
import type { Origin } from "../../mcp/upstream.ts";
import { argumentMirror, mismatch, requestMirror } from "../mirror.ts";
import { ToolCatalog } from "../tool-catalog.ts";
import type { Answer } from "./answer.ts";
import type { Channel, Channels } from "./channel.ts";

/** Until then the status can still follow from the reply. After it, keep-alives matter more. */
const LONGEST_SILENCE = 15_000;

const ID = ["id"];
const ASKED_PROGRESS = ["params", "_meta", "progressToken"];
const PROGRESS = ["params", "progressToken"];
const SUBSCRIPTION = ["params", "_meta", SUBSCRIPTION_KEY];
const ENDED_SUBSCRIPTION = ["result", "_meta", SUBSCRIPTION_KEY];
const CANCELLED = ["params", "requestId"];

const STATUS_OF_ERROR = new Map<unknown, number>([
  [ERRORS.parse, 400],
  [ERRORS.invalidRequest, 400],
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [MISSING_CAPABILITY, 400],
  [UNSUPPORTED_VERSION, 400],
]);

type Recipient = (message: RawMessage, origin: Origin | undefined) => void;

/**
 * Serves modern requests, from any number of clients, over one channel. Each request goes up under a random alias, in
 * place of its id and progress token. What comes down reaches the request whose alias it bears, or nobody.
 */
export class StatelessServer {
  hasServed = false;
  private readonly channels: Channels;
  private readonly catalog = new ToolCatalog((params, signal) => this.listTools(params, signal));
  private readonly recipients = new Map<unknown, Recipient>();
  private current: Channel | undefined;

  constructor(channels: Channels) {
    this.channels = channels;
  }

  async post(message: ClientMessage, headers: IncomingHttpHeaders, answer: Answer): Promise<void> {
    const { id, method, params } = message;
    const refuse = (code: number, problem: string) => answer.finish(errorReply(id, code, problem), { status: 400 });
    if (method === undefined) return refuse(ERRORS.invalidRequest, "This protocol version takes no replies.");
    // This style defines no notification over HTTP, and a cancellation could mean any client's request.
    if (id === undefined) return answer.end();
    const missing = missingMeta(metaOf(params));
    if (missing) return refuse(ERRORS.invalidParams, `The request needs a valid \`${missing}\` in \`params._meta\`.`);
    const disagreement = mismatch(requestMirror(method, params), headers);
    if (disagreement) return refuse(HEADER_MISMATCH, disagreement);
    // A stdio server may check only its first client's version.
    const requested = claimedVersion(params);
    if (requested !== MODERN_VERSION) {
      const data = { supported: [MODERN_VERSION], requested };
      const error = { code: UNSUPPORTED_VERSION, message: "Gatelatch does not serve this protocol version.", data };
      return answer.finish(line({ id, error }), { status: 400 });
    }
    const problem = method === "tools/call" && (await this.argumentMismatch(params, headers));
    if (problem) return refuse(HEADER_MISMATCH, problem);
    if (this.channel.input.opened) await this.channel.input.opened;
    if (answer.connected) this.forward(message, answer);
  }

  /** A server that has exited is started again by the next request. */
  private get channel(): Channel {
    if (!this.current?.isOpen)
      this.current = this.channels.open({ deliver: (message, origin) => this.route(message, origin) });
    return this.current;
  }

  private async argumentMismatch(call: JsonObject, headers: IncomingHttpHeaders): Promise<string | undefined> {
    const check = async (fresh: boolean) =>
      mismatch(argumentMirror(await this.catalog.mirroredBy(call, fresh), call), headers);
    // The client may know a newer schema.
    return (await check(false)) && check(true);
  }

  private forward(message: ClientMessage, answer: Answer): void {
    const { channel } = this;
    const request = new RawMessage(message.bytes);
    const [id, token] = [request.source(ID), request.source(ASKED_PROGRESS)];
    const alias = randomUUID();
    this.recipients.set(alias, (received, origin) => {
      if (received.isReply) {
        const reply = received.with([ID, id], [ENDED_SUBSCRIPTION, id]);
        answer.finish(reply, { status: statusOf(received, origin, message.method) });
        this.learn(message.method, received, channel);
      } else if (received.method === "notifications/cancelled") answer.end();
      else answer.send(received.with([PROGRESS, token], [SUBSCRIPTION, id]));
    });
    answer.ifSilent(LONGEST_SILENCE, () => answer.stream);
    answer.onClose(() => {
      // The relay waits for a tool list even when it is cancelled, and then the server would never send it.
      if (!this.recipients.delete(alias) || message.method === "tools/list") return;
      const params = { requestId: alias, reason: "The client closed the connection." };
      channel.say({ method: "notifications/cancelled", params });
    });
    const bytes = request.with([ID, `"${alias}"`], [ASKED_PROGRESS, `"${alias}"`]);
    channel.accept({ ...message, id: alias, bytes });
  }

  private route(message: RawMessage, origin: Origin | undefined): void {
    const { isReply } = message;
    // No client could answer a server's request in this style.
    if (!isReply && message.has(ID)) return;
    const alias = isReply
      ? message.read(ID)
      : (origin?.request ?? message.read(SUBSCRIPTION) ?? message.read(PROGRESS) ?? message.read(CANCELLED));
    const recipient = this.recipients.get(alias);
    if (isReply) this.recipients.delete(alias);
    recipient?.(message, origin);
  }

  private learn(method: string | undefined, reply: RawMessage, channel: Channel): void {
    if (method === "tools/list") this.catalog.note(resultIn(reply.line));
    this.hasServed ||= reply.has(["result"]);
    // Only a probe started this copy of a legacy server, and it may hold a lock that the session's copy needs.
    if (method === "server/discover" && !this.hasServed && this.recipients.size === 0)
      void channel.close("The server does not speak this protocol version.");
  }

  private listTools(params: object, signal: AbortSignal): Promise<Buffer | undefined> {
    const id = randomUUID();
    return new Promise((resolve) => {
      this.recipients.set(id, (message) => message.isReply && resolve(message.line));
      signal.addEventListener("abort", () => {
        this.recipients.delete(id);
        resolve(undefined);
      });
      this.channel.say({ id, method: "tools/list", params });
    });
  }
}

function missingMeta(meta: JsonObject): string | undefined {
  if (typeof meta[VERSION_KEY] !== "string") return VERSION_KEY;
  return isJsonObject(meta[CAPABILITIES_KEY]) ? undefined : CAPABILITIES_KEY;
}

function statusOf(reply: RawMessage, origin: Origin | undefined, method: string | undefined): number {
  if (!reply.has(["error"])) return 200;
  if (origin) {
    const { status = 200 } = origin;
    // The client would take these for a demand on its own credentials, or for a redirect.
    return status === 200 || (status >= 400 && ![401, 403, 407].includes(status)) ? status : 502;
  }
  // A failed probe must be a 4xx, for the client to fall back to a session.
  return STATUS_OF_ERROR.get(reply.read(["error", "code"])) ?? (method === "server/discover" ? 400 : 200);
}
