import { GatelatchError } from "../../base/errors.ts";
import { parseWrittenJson } from "../../base/json/parse.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import type { SidecarAddress } from "./address.ts";

// What a sidecar's reply, or the lack of one, comes to.

/** How long an answer may take. The sidecar itself gives DNS five seconds. */
export const PATIENCE = 6000;
export const TOO_LATE = "it did not answer in time";

/** The sidecar understood a request and turned it away. */
export class Rebuff extends GatelatchError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(status === 400 ? "bad_usage" : status === 404 ? "not_found" : "refused", message);
    this.status = status;
  }
}

export function unavailable({ socket, url }: SidecarAddress, why: string): GatelatchError {
  const place = socket === undefined ? url.origin : `unix:${socket}`;
  const advice = "Nothing is allowed until `gatelatch serve` answers there.";
  return new GatelatchError("store_unavailable", `The gate at ${place} cannot be asked: ${why}. ${advice}`);
}

export function causeOf({ code, message }: NodeJS.ErrnoException): string {
  return code === "ECONNREFUSED" || code === "ENOENT" ? "nothing is listening" : message || String(code);
}

export function nonsense(address: SidecarAddress): GatelatchError {
  return unavailable(address, "what answered is not a Gatelatch sidecar");
}

export function readReply(address: SidecarAddress, status: number, text: string): JsonObject {
  const answer = jsonIn(text);
  if (!isJsonObject(answer)) throw nonsense(address);
  // A 428 asks for facts. Nothing else in it is heeded.
  if (status === 200) return answer;
  if (status === 428) return { wanted: answer };
  const message = isJsonObject(answer.error) && typeof answer.error.code === "string" && answer.error.message;
  if (typeof message !== "string") throw nonsense(address);
  throw status >= 400 && status < 500 ? new Rebuff(status, message) : new GatelatchError("store_unavailable", message);
}

function jsonIn(text: string): Json | undefined {
  try {
    return parseWrittenJson(text);
  } catch {
    return undefined;
  }
}
