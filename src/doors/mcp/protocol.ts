// What the two styles of MCP call things. Legacy has sessions; in the modern style each request stands alone.
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";

export const SESSION_HEADER = "mcp-session-id";
export const VERSION_HEADER = "mcp-protocol-version";

export const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
export const CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";
export const CLIENT_KEY = "io.modelcontextprotocol/clientInfo";
export const SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId";
const ENVELOPE_KEYS = [VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY];

export const MODERN_VERSION = "2026-07-28";

export const METHOD_NOT_FOUND = -32601;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;

export function metaOf(params: JsonObject): JsonObject {
  return isJsonObject(params._meta) ? params._meta : {};
}

/** The version that a modern message names for itself. A legacy one names none. */
export function claimedVersion(params: JsonObject): Json | undefined {
  return metaOf(params)[VERSION_KEY];
}

/** Some servers end their last page with an empty cursor, or a null one. */
export function nextCursorOf(page: JsonObject | undefined): string | undefined {
  return typeof page?.nextCursor === "string" && page.nextCursor !== "" ? page.nextCursor : undefined;
}

/** What a request of the proxy's own must repeat of a client's, so that a modern server takes it. */
export function envelopeOf(params: JsonObject): JsonObject {
  if (claimedVersion(params) === undefined) return {};
  const kept = Object.entries(metaOf(params)).filter(([key]) => ENVELOPE_KEYS.includes(key));
  return { _meta: Object.fromEntries(kept) };
}
