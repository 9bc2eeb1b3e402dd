import { mkdtemp, rm, writeFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Json } from "../../base/json/value.ts";
import { readBody } from "../http/body.ts";
import { HttpError } from "../http/reply.ts";
import { fromBody } from "../sidecar/input.ts";
import { UPLOAD_LIMIT } from "./protocol.ts";

export const BODY_LIMIT = 64 << 10;

/** Reads a line of JSON and then a file's bytes, which this process never parses. */
export async function readUpload(request: IncomingMessage): Promise<{ input: Json; bytes: Buffer }> {
  const body = await readBody(request, UPLOAD_LIMIT + BODY_LIMIT);
  const end = body.subarray(0, BODY_LIMIT).indexOf("\n");
  if (end < 0) throw new HttpError(400, "The body must start with a line of JSON.");
  return { input: fromBody(body.subarray(0, end)), bytes: body.subarray(end + 1) };
}

/** The file is in a private folder, which goes when the work ends. */
export async function withFile<Result>(bytes: Buffer, work: (path: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "gatelatch-upload-"));
  try {
    const path = join(folder, "file");
    await writeFile(path, bytes);
    return await work(path);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
