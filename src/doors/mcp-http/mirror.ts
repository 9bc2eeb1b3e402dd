// A modern request repeats parts of its body in headers, for load balancers to route by.
import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import { ExactNumber, isJsonObject, type Json, type JsonObject, readNumber } from "../../base/json/value.ts";
import { claimedVersion, VERSION_HEADER } from "../mcp/protocol.ts";

/** An argument that its tool's schema marks with `x-mcp-header`. */
export interface MirroredArgument {
  header: string;
  path: string[];
}

/** Lower-case header names, each with the body's value for it. */
export type Mirror = [header: string, value: Json | undefined][];

const SUBJECTS = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);

const ENCODED = /^=\?base64\?(.*)\?=$/s;
const HEADER_TEXT = /^[\t -~]*$/;

export function requestMirror(method: string, params: JsonObject): Mirror {
  const mirror: Mirror = [
    [VERSION_HEADER, claimedVersion(params)],
    ["mcp-method", method],
  ];
  const subject = SUBJECTS.get(method);
  if (subject && typeof params[subject] === "string") mirror.push(["mcp-name", params[subject]]);
  return mirror;
}

export function argumentMirror(mirrored: readonly MirroredArgument[], params: JsonObject): Mirror {
  const member = (value: Json | undefined, name: string) =>
    isJsonObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;
  return mirrored.map(({ header, path }) => [header, path.reduce(member, params.arguments)]);
}

export function headersOf(mirror: Mirror): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [header, value] of mirror) {
    const text = textOf(value);
    if (text !== undefined) headers[header] = encode(text);
  }
  return headers;
}

/** Says how the headers disagree with the body, if they do. It quotes no value, since one may be a secret. */
export function mismatch(mirror: Mirror, headers: IncomingHttpHeaders): string | undefined {
  for (const [header, value] of mirror) {
    const sent = headers[header];
    if (sent === undefined) {
      if (textOf(value) !== undefined) return `The \`${header}\` header is missing.`;
    } else if (!agrees(decode(String(sent)), value)) return `The \`${header}\` header does not match the body.`;
  }
  return undefined;
}

function textOf(value: Json | undefined): string | undefined {
  return value === undefined || value === null || Array.isArray(value) || isJsonObject(value)
    ? undefined
    : String(value);
}

function agrees(sent: string | undefined, value: Json | undefined): boolean {
  if (sent === undefined) return false;
  const numeric = (typeof value === "number" || value instanceof ExactNumber) && /^-?\d+(?:\.\d+)?$/.test(sent);
  return (numeric ? String(readNumber(sent)) : sent) === textOf(value);
}

function encode(text: string): string {
  const plain = text !== "" && text === text.trim() && HEADER_TEXT.test(text) && !ENCODED.test(text);
  return plain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

function decode(sent: string): string | undefined {
  const base64 = ENCODED.exec(sent)?.[1];
  if (base64 === undefined) return HEADER_TEXT.test(sent) ? sent : undefined;
  const bytes = Buffer.from(base64, "base64");
  // Node's decoder skips what it does not understand, and another reader might not.
  return bytes.toString("base64") === base64 && isUtf8(bytes) ? bytes.toString() : undefined;
}
