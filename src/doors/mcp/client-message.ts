import { isUtf8 } from "node:buffer";
import {
  GATED_METHODS,
  idProblem,
  MESSAGE_KEYS,
  PARAMS_KEYS,
  readLeniently,
  subjectProblem,
} from "../../base/gated-request.ts";
import { JsonError, parseJson } from "../../base/json/parse.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { foldName } from "../../base/text.ts";
import { type Id, isId, salvage } from "./ids.ts";
import { endsOf, type Line, Overlong, withoutByteOrderMark } from "./lines.ts";
import { ERRORS } from "./replies.ts";

export const MAX_CLIENT_MESSAGE = 64 << 20;

export interface ClientMessage {
  /** What to forward. */
  bytes: Buffer;
  /** Absent on a reply to the server. */
  method: string | undefined;
  /** Absent on a notification, and on a reply, whose id is the server's. */
  id: Id | undefined;
  params: JsonObject;
  gated: boolean;
  /** Of a reply to the server. */
  result?: Json | undefined;
}

export interface Unreadable {
  problem: string;
  code: number;
  id: Id | undefined;
  /** Then the id is the server's, and it is the server that waits. */
  isReply: boolean;
}

class Refusal extends Error {
  readonly code: number;

  constructor(problem: string, code: number = ERRORS.invalidRequest) {
    super(problem);
    this.code = code;
  }
}

/** Finds a name that is not one of `names`, but that a lenient server would take for one. */
function lookAlikes(names: string[]): (name: string) => string | undefined {
  const exact = new Set(names);
  const byFold = new Map(names.map((name) => [foldName(name), name]));
  return (name) => (exact.has(name) ? undefined : byFold.get(readLeniently(name)));
}

const envelopeLookAlike = lookAlikes(MESSAGE_KEYS);
const paramsLookAlike = lookAlikes(PARAMS_KEYS);
const methodLookAlike = lookAlikes([...GATED_METHODS, "tools/list"]);

/** Reads one line from the client, or says why no server may be given it. A blank line is nothing. */
export function readClientMessage(line: Line): ClientMessage | Unreadable | undefined {
  if (line instanceof Overlong) {
    return unreadable(line, new Refusal(`it is over the limit of ${MAX_CLIENT_MESSAGE >> 20} MiB`));
  }
  const bytes = withoutByteOrderMark(line);
  const text = bytes.toString();
  try {
    if (!isUtf8(bytes)) throw new Refusal("it is not valid UTF-8", ERRORS.parse);
    if (text.charCodeAt(0) !== 0x7b && text.trim() === "") return undefined;
    const carriageReturn = text.indexOf("\r");
    if (carriageReturn >= 0 && carriageReturn < text.length - 2) throw new Refusal("it has a line break inside it");
    return interpret(parseJson(text), bytes);
  } catch (error) {
    if (error instanceof Refusal) return unreadable(endsOf(bytes), error);
    if (!(error instanceof JsonError)) throw error;
    const code = error.kind === "syntax" ? ERRORS.parse : ERRORS.invalidRequest;
    return unreadable(endsOf(bytes), new Refusal(error.message, code));
  }
}

function unreadable(message: string | Overlong, { message: why, code }: Refusal): Unreadable {
  return { problem: `Gatelatch did not forward this message: ${why}.`, code, ...salvage(message) };
}

const NO_PARAMS: JsonObject = Object.freeze({});

function interpret(message: Json, bytes: Buffer): ClientMessage {
  if (Array.isArray(message)) throw new Refusal("it is a batch; send each message on a line of its own");
  if (!isJsonObject(message)) throw new Refusal("it is not a JSON object");
  refuseLookAlikes(message, envelopeLookAlike);
  const { method, id, params } = message;
  if (method === undefined)
    return { bytes, method, id: undefined, params: NO_PARAMS, gated: false, result: message.result };

  if (typeof method !== "string") throw new Refusal("its `method` is not a string");
  if ("result" in message || "error" in message) throw new Refusal("it is both a request and a reply");
  const meant = methodLookAlike(method);
  if (meant) throw new Refusal(`its method is another spelling of \`${meant}\``);
  const gated = GATED_METHODS.includes(method);
  if (gated) checkGated(method, message);
  return { bytes, method, id: isId(id) ? id : undefined, params: isJsonObject(params) ? params : NO_PARAMS, gated };
}

function checkGated(method: string, request: JsonObject): void {
  const badId = idProblem(method, request.id);
  if (badId) throw new Refusal(badId);
  const badSubject = subjectProblem(method, request.params);
  if (badSubject) throw new Refusal(badSubject, ERRORS.invalidParams);
  const params = request.params as JsonObject;
  if (!isJsonObject(params.arguments ?? NO_PARAMS))
    throw new Refusal("`params.arguments` is not an object", ERRORS.invalidParams);
  refuseLookAlikes(params, paramsLookAlike);
}

function refuseLookAlikes(object: JsonObject, lookAlike: (name: string) => string | undefined): void {
  for (const key in object) {
    // A server that copies members would inherit whatever this one holds.
    if (key === "__proto__") throw new Refusal("it has the key `__proto__`");
    const meant = lookAlike(key);
    if (meant) throw new Refusal(`one of its keys is another spelling of \`${meant}\``);
  }
}
