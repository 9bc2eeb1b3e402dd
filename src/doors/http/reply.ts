import type { OutgoingHttpHeaders, ServerResponse } from "node:http";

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
  response.writeHead(status, { "content-type": "application/json", "content-length": length, ...headers }).end(body);
}
