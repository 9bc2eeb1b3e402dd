import { type Id, isId } from "../../base/gated-request.ts";
import { parseJson } from "../../base/json/parse.ts";
import { childSpans } from "../../base/json/scan.ts";
import { foldName } from "../../base/text.ts";
import type { Overlong } from "./lines.ts";

export { type Id, isId };

/** Tells ids apart in a `Map`: `1` from `"1"`, and two 64-bit integers from each other. */
export type IdKey = string | number;

export function keyOf(id: Id): IdKey {
  if (typeof id === "number") return id;
  return typeof id === "string" ? `"${id}` : id.text;
}

function readId(text: string): Id | undefined {
  try {
    const id = parseJson(text);
    return isId(id) ? id : undefined;
  } catch {
    return undefined;
  }
}

/** Some SDKs write the id after the long member. */
const TRAILING_ID = /[,{]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*)*}\s*$/;
/** The start of a reply whose result has been cut off. */
const OPEN_REPLY = /^\s*\{[^{[]*"(?:result|error)"\s*:/;

/** What can still be told of a message that cannot be parsed, so that whoever waits on it gets an answer. */
export function salvage(message: string | Overlong): { id: Id | undefined; isReply: boolean } {
  const text = typeof message === "string" ? message : message.head;
  const members = text.trimStart().startsWith("{") ? childSpans(text) : [];
  const ids = members.filter(({ key }) => key === "id").map(({ start, end }) => text.slice(start, end).trim());
  const last = typeof message === "string" ? undefined : TRAILING_ID.exec(message.tail)?.[1];
  if (last) ids.push(last);
  const isReply = !members.some(({ key }) => key && foldName(key) === "method") && OPEN_REPLY.test(text);
  return { id: new Set(ids).size === 1 ? readId(ids[0] as string) : undefined, isReply };
}
