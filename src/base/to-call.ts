import type { Call } from "./call.ts";
import { GATED_METHODS, idProblem, MESSAGE_KEYS, PARAMS_KEYS, readLeniently, subjectProblem } from "./gated-request.ts";
import { isJsonObject, type Json, type JsonObject } from "./json/value.ts";
import { closest } from "./suggest.ts";

/** Says why a value is not a call, as a clause with no capital or full stop. */
export class CallError extends Error {
  override name = "CallError";
}

const SETTING_KEYS = ["server", "cwd", "roots", "context"];
const CALL_KEYS = ["name", "tool", "arguments", "args", ...SETTING_KEYS];
const ENVELOPE_KEYS = [...MESSAGE_KEYS, ...SETTING_KEYS];
/** Keys that are known to hold no arguments. */
const LABELS = ["id", "_meta", "task"];
const LONGEST_SHOWN_KEY = 19;
const ABSOLUTE = /^(?:[/\\]|[A-Za-z]:[/\\]|~(?:[/\\]|$))/;

/**
 * The call in a `tools/call`, `resources/read` or `prompts/get` request, in `{ name, arguments }` or in
 * `{ tool, args }`, any of which may have `server`, `cwd`, `roots` and `context`. Throws a `CallError`.
 */
export function toCall(value: Json): Call {
  if (!isJsonObject(value)) throw new CallError('it is not an object such as `{ "name": "pay", "arguments": {} }`');
  const call = Object.hasOwn(value, "method") ? fromRequest(value) : fromParts(value);
  const cwd = optionalText(value, "cwd");
  if (cwd !== undefined && !ABSOLUTE.test(cwd)) throw new CallError("`cwd` is relative; give the folder's full path");
  // A spread here would cost more than all the checks together.
  call.server = optionalText(value, "server");
  call.cwd = cwd;
  call.roots = rootsOf(value);
  call.context = value.context;
  return call;
}

function rootsOf({ roots }: JsonObject): string[] | undefined {
  if (roots === undefined) return undefined;
  if (Array.isArray(roots) && roots.every((root) => typeof root === "string" && ABSOLUTE.test(root)))
    return roots as string[];
  throw new CallError("`roots` is not a list of folders' full paths");
}

/** What a well-formed `tools/call`, `resources/read` or `prompts/get` asks of the gate. */
export function callOfRequest(method: string, params: JsonObject): Call {
  if (method === "tools/call") return { tool: params.name as string, args: (params.arguments ?? {}) as JsonObject };
  const args: JsonObject =
    method === "resources/read" ? { uri: params.uri as string } : { prompt: params.name as string };
  return { tool: method, args, builtIn: true };
}

function fromParts(parts: JsonObject): Call {
  refuseSlips(parts, CALL_KEYS);
  const nameKey = eitherKey(parts, "name", "tool");
  const tool = parts[nameKey];
  if (typeof tool !== "string") throw new CallError(`it needs the tool's name as text in \`${nameKey}\``);
  return { tool, args: argumentsOf(parts, eitherKey(parts, "arguments", "args"), CALL_KEYS) };
}

function fromRequest(request: JsonObject): Call {
  refuseSlips(request, ENVELOPE_KEYS);
  const { method, id } = request;
  if (typeof method !== "string" || !GATED_METHODS.includes(method)) {
    throw new CallError("its `method` is not `tools/call`, `resources/read` or `prompts/get`");
  }
  if ("result" in request || "error" in request) throw new CallError("it is both a request and a reply");
  // An SDK's users write just `{ method, params }`. On the wire, a message with no id is a notification.
  const badId = ("jsonrpc" in request || "id" in request) && idProblem(method, id);
  if (badId) throw new CallError(badId);
  const outside = ["arguments", "args"].find((key) => key in request);
  if (outside)
    throw new CallError(`\`${outside}\` stands beside \`params\`; put the arguments in \`params.arguments\``);

  const badSubject = subjectProblem(method, request.params);
  if (badSubject) throw new CallError(badSubject);
  const params = request.params as JsonObject;
  refuseSlips(params, PARAMS_KEYS);
  const inside = SETTING_KEYS.find((key) => key in params);
  if (inside) throw new CallError(`\`${inside}\` is inside \`params\`; put it beside \`params\``);
  return callOfRequest(method, { ...params, arguments: argumentsOf(params, "arguments", PARAMS_KEYS) });
}

/** Other keys are labels. With no arguments in sight, though, any of them could be the arguments by another name. */
function argumentsOf(holder: JsonObject, key: string, known: string[]): JsonObject {
  const args = holder[key];
  if (isJsonObject(args)) return args;
  if (args !== undefined && args !== null) throw new CallError(`\`${key}\` is not an object`);
  const stray = Object.keys(holder).find((other) => !known.includes(other) && !LABELS.includes(other));
  if (stray === undefined) return {};
  throw new CallError(`it has ${shown(stray)} and no \`${key}\`; put the arguments there, or \`{}\` for none`);
}

/** Refuses a key that its author, or a lenient server, would take for one of `known`. */
function refuseSlips(object: JsonObject, known: string[]): void {
  for (const key of Object.keys(object)) {
    if (known.includes(key)) continue;
    if (key === "__proto__") throw new CallError("it has the key `__proto__`");
    const meant = closest(readLeniently(key), known);
    if (meant) throw new CallError(`${shown(key)} looks like \`${meant}\`; correct it, or remove it`);
  }
}

function eitherKey(object: JsonObject, usual: string, other: string): string {
  if (!(other in object)) return usual;
  if (usual in object) throw new CallError(`it has both \`${usual}\` and \`${other}\`; keep one`);
  return other;
}

function optionalText(object: JsonObject, key: string): string | undefined {
  const value = object[key] ?? undefined;
  if (value === undefined || (typeof value === "string" && value !== "")) return value;
  throw new CallError(`\`${key}\` is empty or is not text`);
}

/** A long key could be a secret, and so could a piece of one. */
function shown(key: string): string {
  return key.length > LONGEST_SHOWN_KEY ? "a long key" : `the key \`${key}\``;
}
