import type { Call } from "../../base/call.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import { snapshot } from "./snapshot.ts";
import type { Observer } from "./types.ts";

const UNJOINABLE = "With both `context` and `observe`, each must be an object, so that their members can be joined.";

/** How the gate reads a call's context. The call's fixed `context` is added to what `observe` sees, and wins a clash. */
export function contextReader(observe: Observer<object>, call: Call, args: object): () => Promise<Json> {
  const { tool, server, context } = call;
  return async () => {
    const seen = await observe({ tool, server, args });
    if (seen === undefined) return context ?? null;
    const { json } = snapshot(seen, "context");
    if (context === undefined) return json;
    if (!isJsonObject(json) || !isJsonObject(context)) throw new Error(UNJOINABLE);
    return { ...json, ...context };
  };
}
