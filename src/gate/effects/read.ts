import { createReadStream } from "node:fs";
import { badUsage, messageOf } from "../../base/errors.ts";
import { csvEffects } from "./read-csv.ts";
import { jsonEffects } from "./read-json.ts";
import type { EffectSource } from "./shapes.ts";

/** Enough characters to tell the format by, and to hold a header. */
const OPENING = 1 << 16;

const PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  ERR_ENCODING_NOT_SUPPORTED: "that encoding is not known",
  ERR_ENCODING_INVALID_ENCODED_DATA:
    "its text is in another encoding, or it is a workbook. Save it as CSV in UTF-8, or give --encoding, " +
    "such as windows-1252 or utf-16",
};

async function* textOf(path: string, encoding: string): AsyncGenerator<string> {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    let text = "";
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      text += decoder.decode(chunk, { stream: true });
      if (text.length < OPENING) continue;
      yield text;
      text = "";
    }
    yield text + decoder.decode();
  } catch (error) {
    const problem = PROBLEMS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw badUsage(`Cannot read ${path === "-" ? "standard input" : path}: ${problem}.`);
  }
}

/** The effects in a CSV, JSON or JSON Lines file, or in standard input for `-`. */
export function effectsIn(path: string, encoding = "utf-8"): EffectSource {
  return async function* (columns) {
    const rest = textOf(path, encoding);
    const { value: opening = "" } = await rest.next();
    // A failed export must not pass for a quiet day.
    if (opening.trim() === "") throw badUsage("The file is empty. One with no effects still has a header, or `[]`.");
    if (opening.slice(0, 4).includes("\0"))
      throw badUsage("The file is not UTF-8 text. If it is UTF-16, give --encoding utf-16.");
    async function* whole() {
      yield opening;
      yield* rest;
    }
    const isJson = /^\s*(?:\{|\[\s*[{[\]"\d])/.test(opening.replace(/^(?:#|\/\/|```).*/gm, ""));
    yield* isJson ? jsonEffects(whole(), columns) : csvEffects(whole(), opening, columns);
  };
}
