import { ExactNumber, isJsonObject, type Json } from "./json/value.ts";
import { foldName } from "./text.ts";

// The shape of an MCP request that needs the gate's leave, whether it comes over the wire or from a file.

export const GATED_METHODS = ["tools/call", "resources/read", "prompts/get"];
export const MESSAGE_KEYS = ["jsonrpc", "id", "method", "params", "result", "error"];
export const PARAMS_KEYS = ["name", "arguments", "uri", "requestState", "inputResponses"];

export type Id = string | number | ExactNumber;

export function isId(value: unknown): value is Id {
  return typeof value === "number" || typeof value === "string" || value instanceof ExactNumber;
}

export function idProblem(method: string, id: Json | undefined): string | undefined {
  return isId(id) ? undefined : `\`${method}\` needs an \`id\` that is a string or a number`;
}

/** Says so if `params` is not an object that names the tool, resource or prompt. */
export function subjectProblem(method: string, params: Json | undefined): string | undefined {
  const key = method === "resources/read" ? "uri" : "name";
  if (isJsonObject(params) && typeof params[key] === "string") return undefined;
  return `\`${method}\` needs a string in \`params.${key}\``;
}

/** A name as a lenient server could read it. A C string ends at its first NUL. */
export function readLeniently(name: string): string {
  return foldName(name.split("\0", 1)[0] as string);
}
