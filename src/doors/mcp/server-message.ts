import { stringEnd } from "../../base/json/scan.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { canonicalJson } from "../../base/json/write.ts";
import type { Outcome } from "../../gate/run-gate.ts";
import { type IdKey, isId, keyOf, salvage } from "./ids.ts";

/** One of a server's lines. The proxy only looks: it is for the client to find fault. */
export interface ServerMessage {
  bytes: Buffer;
  text: string;
  /** Present if this one string, as it is written, is all that can hold a secret. */
  onlyText: string | undefined;
  isJson: boolean;
  /** Whether some reader could find a list of tools in it, or a blob. */
  needsCare: boolean;
  method: Json | undefined;
  /** Set on a reply. */
  key: IdKey | undefined;
  /** Absent on an error. It tells the outcome, and may lack what the model is to read. */
  result: JsonObject | undefined;
}

/** Either key, or an escape that could spell one of its letters. */
const NEEDS_CARE = /"(?:tool[sſ]|blob)"|\\u0(?:0[4-7]|17f)/i;
/** The members that hold a file or an image. */
const BULKY = /"(?:text|content|data|blob)":"/g;
/** A shorter line is parsed faster than it is outlined. */
const LONG = 1024;
const NO_MEMBERS: JsonObject = Object.freeze({});

const ENVELOPE = String.raw`"jsonrpc":"2\.0","id":(0|[1-9]\d{0,14}|"[\w-]{1,128}")`;
const USUAL_START = new RegExp(String.raw`^\{(?:${ENVELOPE},)?"result":\{"content":\[\{"type":"text","text":(?=")`);
const USUAL_END = new RegExp(String.raw`\}\](?:,"isError":false)?\}(?:,${ENVELOPE})?\}\r?\n`, "y");

export function readServerMessage(bytes: Buffer): ServerMessage {
  const text = bytes.toString();
  return readUsualReply(bytes, text) ?? readAnyMessage(bytes, text);
}

/** Most lines are a success with one text, as some SDK writes it. Matching all but that string leaves nothing to parse. */
function readUsualReply(bytes: Buffer, text: string): ServerMessage | undefined {
  const start = USUAL_START.exec(text);
  if (!start) return undefined;
  const opening = start[0].length;
  const end = stringEnd(text, opening) + 1;
  USUAL_END.lastIndex = end;
  const rest = USUAL_END.exec(text);
  const id = start[1] ?? rest?.[1];
  if (!rest || id === undefined || (start[1] && rest[1])) return undefined;
  const key = id.startsWith('"') ? keyOf(id.slice(1, -1)) : Number(id);
  const onlyText = text.slice(opening + 1, end - 1);
  return { bytes, text, onlyText, isJson: true, needsCare: false, method: undefined, key, result: NO_MEMBERS };
}

function readAnyMessage(bytes: Buffer, text: string): ServerMessage {
  const outline = text.length > LONG ? outlineOf(text) : text;
  const parsed = parseOrUndefined(outline);
  const isJson = parsed !== undefined;
  const { id, method, result } = isJsonObject(parsed) ? parsed : NO_MEMBERS;
  const exactId = typeof id === "number" && !Number.isSafeInteger(id) ? salvage(outline).id : id;
  return {
    bytes,
    text,
    onlyText: undefined,
    isJson,
    needsCare: NEEDS_CARE.test(isJson ? outline : text),
    method,
    key: method === undefined && isId(exactId) ? keyOf(exactId) : undefined,
    result: isJsonObject(result) ? result : undefined,
  };
}

/**
 * The JSON without the strings that are most of a long result. In valid JSON the second quote of `"text":"` can only
 * end a key, so the third opens a string, and emptying that changes nothing else.
 */
function outlineOf(text: string): string {
  let outline = "";
  let copied = 0;
  for (BULKY.lastIndex = 0; BULKY.test(text); BULKY.lastIndex = copied + 1) {
    const start = BULKY.lastIndex;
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
