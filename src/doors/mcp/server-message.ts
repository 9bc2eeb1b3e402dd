import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { canonicalJson } from "../../base/json/write.ts";
import type { Outcome } from "../../gate/run-gate.ts";
import { type IdKey, isId, keyOf, salvage } from "./ids.ts";

export interface ServerReply {
  key: IdKey;
  /** Absent on an error. */
  result: JsonObject | undefined;
}

/** The reply in a server's line, if it is one. The proxy only looks: it is for the client to find fault. */
export function readReply(text: string): ServerReply | undefined {
  let message: Json;
  try {
    message = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!isJsonObject(message) || message.method !== undefined) return undefined;
  const rounded = typeof message.id === "number" && !Number.isSafeInteger(message.id);
  const id = rounded ? salvage(text).id : message.id;
  return isId(id) ? { key: keyOf(id), result: isJsonObject(message.result) ? message.result : undefined } : undefined;
}

export function outcomeOf(result: JsonObject | undefined): Outcome {
  if (!result || result.isError === true) return "error";
  if (result.resultType === "input_required") return "input_required";
  return result.resultType === "task" || isJsonObject(result.task) ? "task" : "ok";
}

/** Equal for a server's request for input and for the retry that answers just that request. */
export function continuationToken(state: Json | undefined, inputs: Json | undefined): string {
  return canonicalJson([state ?? null, isJsonObject(inputs) ? Object.keys(inputs).sort() : []]);
}
