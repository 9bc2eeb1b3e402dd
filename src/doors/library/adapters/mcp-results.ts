// Masks an MCP result as the proxy does, sparing images and what the protocol needs to have back.
import type { Json, JsonObject } from "../../../base/json/value.ts";
import type { Handling } from "../../../gate/run-gate.ts";
import { fitSchema } from "../../mcp/fit-schema.ts";
import { maskLine } from "../../mcp/mask-line.ts";
import { readServerMessage, resultIn } from "../../mcp/server-message.ts";

export async function maskReply(
  result: JsonObject,
  handling: Handling | undefined,
  outputSchema?: () => Promise<Json | undefined>,
): Promise<JsonObject> {
  if (handling?.mask === false) return result;
  const original = Buffer.from(`${JSON.stringify({ id: 0, result })}\n`);
  const text = maskLine(readServerMessage(original), handling?.unmasked ?? []);
  if (text === undefined) return result;
  const schema = await outputSchema?.().catch(() => undefined);
  const masked = schema ? await fitSchema(original, Buffer.from(text), schema).catch(() => text) : text;
  // The SDK keeps its own notes on a result under symbols.
  const notes = Object.getOwnPropertySymbols(result).map((symbol) => [symbol, Reflect.get(result, symbol)]);
  return { ...Object.fromEntries(notes), ...resultIn(masked) };
}
