import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { GatelatchError, messageOf } from "../../../base/errors.ts";
import { bearerToken } from "../../http/callers.ts";
import { HttpError } from "../../http/reply.ts";
import { warn } from "../../mcp/notices.ts";

const LEAST_LENGTH = 16;

/** Makes the check that a request bears the token in a file. A file that does not exist is made, with a new token. */
export function tokenCheck(path: string): (headers: IncomingHttpHeaders) => void {
  const expected = digest(readToken(path));
  return (headers) => {
    if (timingSafeEqual(digest(bearerToken(headers) ?? ""), expected)) return;
    const message = "Send the proxy's token as `Authorization: Bearer TOKEN`.";
    throw new HttpError(401, message, { "www-authenticate": 'Bearer realm="gatelatch"' });
  };
}

function readToken(path: string): string {
  let token: string;
  try {
    if (!existsSync(path)) {
      writeFileSync(path, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flag: "wx" });
      warn(`Wrote a new token to ${path}.`);
    }
    token = readFileSync(path, "utf8").trim();
  } catch (cause) {
    throw new GatelatchError("bad_usage", `The token file cannot be used: ${messageOf(cause)}.`, { cause });
  }
  if (token.length >= LEAST_LENGTH && /^[!-~]+$/.test(token)) return token;
  throw new GatelatchError(
    "bad_usage",
    `${path} must hold one token of ${LEAST_LENGTH} or more ASCII characters, saved as UTF-8. Delete it to have one made.`,
  );
}

function digest(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}
