import { createReadStream } from "node:fs";
import { isIP } from "node:net";
import { badUsage, messageOf } from "../../../base/errors.ts";
import { JsonError, parseJson } from "../../../base/json/parse.ts";
import { isJsonObject, type Json } from "../../../base/json/value.ts";
import { jsonProblem } from "../../../base/read-call.ts";
import { parseHost } from "../../../policy/hosts.ts";
import { quoted } from "../../../policy/reading/wording.ts";

const MAX_BYTES = 256 << 20;

export const inputName = (path: string): string => (path === "-" ? "standard input" : path);

/** A comment or a Markdown fence. No line of JSON starts so, and blanking one keeps the others' numbers. */
const NOT_JSON = /(?<=^|\n)[ \t]*(?:#|\/\/|```)[^\n]*/g;

/** The JSON text in a file, or in standard input for `-`, with `\n` line endings. */
export async function readInput(path: string): Promise<string> {
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true });
    let text = "";
    let size = 0;
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES >> 20} MiB; split it`);
      text += decoder.decode(chunk, { stream: true });
    }
    return (text + decoder.decode()).replace(/\r\n?/g, "\n").replace(NOT_JSON, "");
  } catch (error) {
    throw badUsage(`Cannot read ${inputName(path)}: ${explain(error)}.`);
  }
}

function explain(error: unknown): string {
  switch ((error as NodeJS.ErrnoException).code) {
    case "ENOENT":
      return "there is no such file";
    case "EISDIR":
      return "it is a folder";
    case "ERR_ENCODING_INVALID_ENCODED_DATA":
      return "it is not UTF-8 text; save it as UTF-8";
    default:
      return messageOf(error);
  }
}

/** A `--hosts` file: each name with its address, or a list of them. */
export async function readHosts(path: string): Promise<Record<string, string[]>> {
  const problem = (what: string) =>
    badUsage(`${inputName(path)}: ${what}. A hosts file looks like { "api.example.com": ["93.184.215.14"] }.`);
  const text = await readInput(path);
  let table: Json;
  try {
    table = parseJson(text);
  } catch (error) {
    throw error instanceof JsonError ? problem(jsonProblem(text, error)) : error;
  }
  if (!isJsonObject(table)) throw problem("it is not an object");
  const isAddress = (value: Json): value is string => typeof value === "string" && isIP(value) !== 0;
  return Object.fromEntries(
    Object.entries(table).map(([name, value]) => {
      const addresses = Array.isArray(value) ? value : [value];
      if (!parseHost(name)) throw problem(`${quoted(name)} is not a host's name`);
      if (!addresses.every(isAddress)) throw problem(`${quoted(name)} has a value that is not an IP address`);
      return [name, addresses];
    }),
  );
}
