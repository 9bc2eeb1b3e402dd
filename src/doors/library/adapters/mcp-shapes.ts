// Both generations of the SDK are described by shape, so that neither has to be installed for the other's sake.
import type { Json, JsonObject } from "../../../base/json/value.ts";

export interface Request {
  method?: string;
  params?: JsonObject;
}

/** SDK 2.x keeps what belongs to one request in `mcpReq`, and 1.x at the top. */
export interface Context {
  signal?: AbortSignal;
  mcpReq?: { signal: AbortSignal; requestState(): Json | undefined; inputResponses?: Json };
}

export type Handler = (request: Request, context: Context) => Promise<JsonObject>;

export interface Protocol {
  _requestHandlers?: Map<string, Handler>;
  fallbackRequestHandler?: Handler;
}
