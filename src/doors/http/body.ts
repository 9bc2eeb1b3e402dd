import type { IncomingMessage } from "node:http";
import { HttpError } from "./reply.ts";

/** A `Content-Type` without its parameters. */
export function mediaType({ headers }: IncomingMessage): string {
  return (headers["content-type"] ?? "").split(";", 1).join().trim().toLowerCase();
}

/**
 * Reads a whole body, or rejects with a 413 as soon as it is known to be over `limit` bytes.
 * `objection` is asked as the body grows, and may turn it away sooner.
 */
export function readBody(
  message: IncomingMessage,
  limit: number,
  objection?: (size: number) => HttpError | undefined,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (error: HttpError) => {
      // The rest is read and dropped: a client that is cut off while sending never sees the reason.
      message.off("data", take).resume();
      chunks.length = 0;
      reject(error);
    };
    const take = (chunk: Buffer) => {
      size += chunk.length;
      const error = size > limit ? tooLarge(limit) : objection?.(size);
      if (error) refuse(error);
      else chunks.push(chunk);
    };
    message.on("data", take);
    message.on("end", () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
    message.on("error", () => reject(new HttpError(400, "The connection closed before the body was complete.")));
    if (Number(message.headers["content-length"]) > limit) refuse(tooLarge(limit));
  });
}

function tooLarge(limit: number): HttpError {
  const shown = limit < 1 << 20 ? `${limit} bytes` : `${limit >> 20} MiB`;
  return new HttpError(413, `The body is over the limit of ${shown}.`);
}
