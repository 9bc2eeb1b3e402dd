// A list of tools is what pins are about, so the proxy and the client must read the same one from a line.

import { parseJson } from "../../base/json/parse.ts";
import { childSpans, type Span } from "../../base/json/scan.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { foldName } from "../../base/text.ts";
import { nextCursorOf } from "./protocol.ts";
import { parseOrUndefined } from "./server-message.ts";

const ENVELOPE = ["jsonrpc", "id", "result"];

/** A tool as its server describes it. None of it can be trusted. */
export type ListedTool = JsonObject & { name: string };

export interface Page {
  /** As listed, so an entry need not be a tool. */
  entries: Json[];
  nextCursor: string | undefined;
}

export function isTool(entry: Json): entry is ListedTool {
  return isJsonObject(entry) && typeof entry.name === "string";
}

/** Whether any reader would find tools in the line: one that takes batches, ignores case, or keeps a first duplicate. */
export function mayListTools(text: string): boolean {
  const named = (name: string) => (span: Span) => span.key !== undefined && foldName(span.key) === name;
  const members = (span: Span) => childSpans(text.slice(0, span.end), span.start);
  return childSpans(text)
    .flatMap((span) => (span.key === undefined ? members(span) : [span]))
    .filter(named("result"))
    .some((result) => members(result).some(named("tools")));
}

/** The same text if it can be read only one way, or else the proxy's reading written out. Nothing if it has none. */
export function plainReply(text: string): string | undefined {
  const strict = strictly(text);
  const reply = strict ?? parseOrUndefined(text);
  if (!isJsonObject(reply) || !isJsonObject(reply.result)) return undefined;
  const without = (object: JsonObject, names: string[]) => {
    const entries = Object.entries(object);
    const kept = entries.filter(([key]) => names.includes(key) || !names.includes(foldName(key)));
    return kept.length === entries.length ? object : Object.fromEntries(kept);
  };
  const [envelope, result] = [without(reply, ENVELOPE), without(reply.result, ["tools"])];
  if (strict && envelope === reply && result === reply.result) return text;
  try {
    const written = `${writeJson({ ...envelope, result })}\n`;
    return strictly(written) === undefined ? undefined : written;
  } catch {
    return undefined; // Nested too deeply to write.
  }
}

/** Of a plain reply. */
export function pageIn(text: string): Page | undefined {
  const reply = strictly(text);
  if (!isJsonObject(reply) || !isJsonObject(reply.result)) return undefined;
  const { tools } = reply.result;
  return Array.isArray(tools) ? { entries: tools, nextCursor: nextCursorOf(reply.result) } : undefined;
}

export function strictly(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
