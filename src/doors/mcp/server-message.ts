import { stringEnd } from "../../base/json/scan.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { canonicalJson } from "../../base/json/write.ts";
import type { Outcome } from "../../gate/run-gate.ts";
import { type IdKey, isId, keyOf, salvage } from "./ids.ts";

/** One of a server's lines. The proxy only looks: it is for the client to find fault. */
export interface ServerMessage {
  bytes: Buffer;
  text: string;
  isJson: boolean;
  /** Whether some reader could find a list of tools in it, or a blob. */
  needsCare: boolean;
  method: Json | undefined;
  /** Set on a reply. */
  key: IdKey | undefined;
  /** Absent on an error. In a long line, the strings under `text` are emptied. */
  result: JsonObject | undefined;
}

/** Either key, or an escape that could spell one of its letters. */
const NEEDS_CARE = /"(?:tool[sſ]|blob)"|\\u0(?:0[4-7]|17f)/i;
const TEXT_MEMBER = '"text":"';
/** A shorter line is parsed faster than it is outlined. */
const LONG = 1024;

export function readServerMessage(bytes: Buffer): ServerMessage {
  const text = bytes.toString();
  const outline = text.length > LONG ? outlineOf(text) : text;
  const parsed = parseOrUndefined(outline);
  const isJson = parsed !== undefined;
  const { id, method, result } = isJsonObject(parsed) ? parsed : NO_MEMBERS;
  const exactId = typeof id === "number" && !Number.isSafeInteger(id) ? salvage(outline).id : id;
  return {
    bytes,
    text,
    isJson,
    needsCare: NEEDS_CARE.test(isJson ? outline : text),
    method,
    key: method === undefined && isId(exactId) ? keyOf(exactId) : undefined,
    result: isJsonObject(result) ? result : undefined,
  };
}

const NO_MEMBERS: JsonObject = {};

/**
 * The JSON without the strings that are most of a long result. In valid JSON the second quote of `"text":"` can only
 * end a key, so the third opens a string, and emptying that changes nothing else.
 */
function outlineOf(text: string): string {
  let outline = "";
  let copied = 0;
  for (let at = text.indexOf(TEXT_MEMBER); at >= 0; at = text.indexOf(TEXT_MEMBER, copied + 1)) {
    const start = at + TEXT_MEMBER.length;
    outline += text.slice(copied, start);
    copied = stringEnd(text, start - 1);
  }
  return outline + text.slice(copied);
}

export function parseOrUndefined(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The whole result in a server's line, if it has one. */
export function resultIn(line: Buffer | string): JsonObject | undefined {
  const message = parseOrUndefined(line.toString());
  return isJsonObject(message) && isJsonObject(message.result) ? message.result : undefined;
}

export function outcomeOf(result: JsonObject | undefined): Outcome {
  if (!result || result.isError === true) return "error";
  if (result.resultType === "input_required") return "input_required";
  return result.resultType === "task" || isJsonObject(result.task) ? "task" : "ok";
}

/** Equal for a server's request for input and for the retry that answers just that request. */
export function continuationToken(state: Json | undefined, inputs: Json | undefined): string {
  return canonicalJson([state ?? null, isJsonObject(inputs) ? Object.keys(inputs).sort() : []]);
}
