import type { OutgoingHttpHeaders, ServerResponse } from "node:http";

const SMALL_BODY = 16_384;

export const UNCACHED = { "cache-control": "no-store" };

/** A request that is turned away. Each door words the body in its own protocol. */
export class HttpError extends Error {
  override name = "HttpError";
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;

  constructor(status: number, message: string, headers: OutgoingHttpHeaders = {}) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: Buffer | string,
  headers?: OutgoingHttpHeaders,
): void {
  const length = Buffer.byteLength(body);
  response.writeHead(status, { "content-type": "application/json", "content-length": length, ...headers });
  // Node joins text to the headers, and sends bytes apart from them. Latin-1 keeps each byte as it is.
  if (typeof body !== "string" && length < SMALL_BODY) response.end(body.toString("latin1"), "latin1");
  else response.end(body);
}
