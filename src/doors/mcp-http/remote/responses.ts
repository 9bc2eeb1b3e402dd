import type { IncomingMessage } from "node:http";
import { createParser } from "eventsource-parser";
import { mediaType, readBody } from "../../http/body.ts";
import { HttpError } from "../../http/reply.ts";
import { withoutByteOrderMark } from "../../mcp/lines.ts";
import { RawMessage } from "../../mcp/raw-message.ts";
import { MAX_SERVER_MESSAGE } from "../../mcp/server-output.ts";
import { asLine } from "../line-body.ts";
import type { Valve } from "../valve.ts";
import { RemoteError } from "./endpoint.ts";

/** How far a stream has been read, and how many milliseconds the server wants before it is resumed. */
export interface Cursor {
  lastEventId?: string;
  retry?: number;
}

export interface Reader {
  take(message: RawMessage): void;
  cursor: Cursor;
  valve: Valve;
}

export function isEventStream(response: IncomingMessage): boolean {
  return response.statusCode === 200 && mediaType(response) === "text/event-stream";
}

/** Hands on each message in a response, until it ends or breaks. Throws if its status is a failure. */
export async function readMessages(response: IncomingMessage, reader: Reader): Promise<void> {
  const { valve } = reader;
  response.on("data", () => {
    if (!valve.opened) return;
    response.pause();
    void valve.opened.then(() => response.resume());
  });
  if (isEventStream(response)) return readEvents(response, reader);
  const status = response.statusCode ?? 0;
  const body = await readBody(response, MAX_SERVER_MESSAGE).catch((error) => {
    response.destroy();
    if (error instanceof HttpError && error.status === 413) throw tooLarge();
    if (status < 300) throw new RemoteError("The server's reply broke off. The request may have run.");
    return Buffer.alloc(0);
  });
  const message = messageIn(body);
  if (status < 300 && message.isReply) return reader.take(message);
  // Any other body stays unquoted: an error page may repeat the request's headers.
  const reply = typeof message.read(["error", "code"]) === "number" ? message : undefined;
  const advice =
    status < 300 || status === 404 || status === 405 ? " Check that --url is a Streamable HTTP endpoint." : "";
  throw new RemoteError(`The server answered with HTTP ${status} and no MCP message.${advice}`, status, reply);
}

async function readEvents(response: IncomingMessage, { take, cursor }: Reader): Promise<void> {
  let overlong = false;
  const parser = createParser({
    maxBufferSize: MAX_SERVER_MESSAGE,
    onEvent({ id, event = "message", data }) {
      if (id) cursor.lastEventId = id;
      if (event === "message" && data !== "") take(messageIn(Buffer.from(data, "latin1")));
    },
    onRetry(milliseconds) {
      cursor.retry = milliseconds;
    },
    onError({ type }) {
      overlong ||= type === "max-buffer-size-exceeded";
    },
  });
  // Latin-1 maps bytes to characters one to one.
  response.setEncoding("latin1").on("data", (chunk: string) => {
    if (overlong) return;
    parser.feed(chunk);
    if (overlong) response.destroy();
  });
  await new Promise((resolve) => response.on("close", resolve).on("error", resolve));
  if (overlong) throw tooLarge();
}

function messageIn(body: Buffer): RawMessage {
  return new RawMessage(asLine(withoutByteOrderMark(body)));
}

function tooLarge(): RemoteError {
  return new RemoteError(`The server's reply is over Gatelatch's limit of ${MAX_SERVER_MESSAGE >> 20} MiB.`);
}
