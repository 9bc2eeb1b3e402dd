import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../../../base/errors.ts";
import type { RunGate } from "../../../gate/run-gate.ts";
import { mediaType, readBody } from "../../http/body.ts";
import { HttpError } from "../../http/reply.ts";
import {
  type ClientMessage,
  MAX_CLIENT_MESSAGE,
  readClientMessage,
  type Unreadable,
} from "../../mcp/client-message.ts";
import { warn } from "../../mcp/notices.ts";
import { claimedVersion, MODERN_VERSION, SESSION_HEADER, VERSION_HEADER } from "../../mcp/protocol.ts";
import { ERRORS, errorReply } from "../../mcp/replies.ts";
import { asLine } from "../line-body.ts";
import { Answer } from "./answer.ts";
import type { Channels } from "./channel.ts";
import { type Objection, type Unread, WaitingRoom } from "./room.ts";
import type { Session } from "./session.ts";
import { type SessionLimits, Sessions } from "./sessions.ts";
import { StatelessServer } from "./stateless.ts";

export const ENDPOINT = "/mcp";

const PATH = /^\/mcp\/?(?:\?|$)/;
const LEGACY_VERSIONS = ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const EMPTY: Unreadable = {
  id: undefined,
  isReply: false,
  code: ERRORS.parse,
  problem: "Gatelatch did not forward this message: it is empty.",
};

/** Takes each HTTP request to its session, or to the stateless server. */
export class Router {
  private readonly gate: RunGate;
  private readonly sessions: Sessions;
  private readonly stateless: StatelessServer;
  private readonly waiting = new WaitingRoom();
  private readonly unread: Unread;

  constructor(gate: RunGate, channels: Channels, limits: SessionLimits) {
    this.gate = gate;
    this.unread = channels.unread;
    this.sessions = new Sessions(channels, limits, () => {
      // Stateless clients never say that they have left, so their conversation lasts as long as the proxy.
      if (!this.stateless.hasServed) gate.reconnect().catch((error) => warn(messageOf(error)));
    });
    this.stateless = new StatelessServer(channels);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers, url = "" } = request;
    if (!PATH.test(url)) throw new HttpError(404, `The MCP endpoint is at ${ENDPOINT}.`);
    if (method === "POST") {
      return this.waiting.hold((objection) =>
        this.post(request, new Answer(request, response, this.unread), objection),
      );
    }
    if ((method !== "GET" && method !== "DELETE") || headers[SESSION_HEADER] === undefined || namesModern(request))
      throw new HttpError(405, "Send MCP messages by POST. GET and DELETE are for sessions.", { allow: "POST" });

    const session = this.sessionOf(request);
    if (method === "DELETE") {
      this.sessions.end(session, "The client ended the session.");
      response.writeHead(200).end();
      return;
    }
    const answer = new Answer(request, response, this.unread);
    if (!answer.streams) throw new HttpError(406, "Send `Accept: text/event-stream`.");
    // 204 tells a reader of events not to reconnect.
    if (!session.get(headers["last-event-id"]?.toString() || undefined, answer)) response.writeHead(204).end();
  }

  private async post(request: IncomingMessage, answer: Answer, objection: Objection): Promise<void> {
    if (mediaType(request) !== "application/json") throw new HttpError(415, "Send `Content-Type: application/json`.");
    if ((request.headers["content-encoding"] ?? "identity") !== "identity")
      throw new HttpError(415, "Send the body without compression.");
    const message = readClientMessage(asLine(await readBody(request, MAX_CLIENT_MESSAGE, objection))) ?? EMPTY;
    if ("problem" in message) return this.refuse(message, request, answer);
    // A header alone can only get a message refused: the stateless server wants the version in the body too.
    if (claimedVersion(message.params) !== undefined || namesModern(request))
      return this.stateless.post(message, request.headers, answer);
    if (opensSession(message)) return this.sessions.open().post(message, answer);
    const { opened } = this.sessionOf(request).channel.input;
    if (opened) await opened;
    this.sessionOf(request).post(message, answer);
  }

  private async refuse({ id, isReply, code, problem }: Unreadable, request: IncomingMessage, answer: Answer) {
    // It is the server that waits for this one.
    if (isReply && id !== undefined && request.headers[SESSION_HEADER] !== undefined)
      this.sessionOf(request).channel.say({ id, error: { code: ERRORS.internal, message: problem } });
    const decision = await this.gate.refuse("(unreadable)", problem);
    answer.finish(errorReply(isReply ? undefined : id, code, problem, decision), { status: 400 });
  }

  private sessionOf({ headers }: IncomingMessage): Session {
    const [id, version] = [headers[SESSION_HEADER], headers[VERSION_HEADER]];
    if (id === undefined)
      throw new HttpError(400, "Send `initialize` first, and then the Mcp-Session-Id header from its reply.");
    if (version !== undefined && !LEGACY_VERSIONS.includes(String(version)))
      throw new HttpError(400, "The MCP-Protocol-Version header names no known version.");
    return this.sessions.find(String(id));
  }
}

function opensSession({ method, id }: ClientMessage): boolean {
  return method === "initialize" && id !== undefined;
}

function namesModern({ headers }: IncomingMessage): boolean {
  return String(headers[VERSION_HEADER] ?? "") >= MODERN_VERSION;
}
