import type { Call } from "./call.ts";
import { type Decision, decide, denial } from "./decision.ts";
import { JsonError, parseJson } from "./json/parse.ts";
import type { JsonRecord } from "./json/records.ts";
import { CallError, toCall } from "./to-call.ts";

/** The call, or the decision on something that is not one. */
export function readCall({ text, line }: JsonRecord): Call | Decision {
  try {
    return toCall(parseJson(text));
  } catch (error) {
    if (!(error instanceof JsonError || error instanceof CallError)) throw error;
    const why = error instanceof JsonError ? jsonProblem(text, error) : error.message;
    return decide([denial("bad_request", "tool", `The call on line ${line} cannot be read: ${why}.`)]);
  }
}

/** Why `text` is not JSON, with the slip behind it if that is a usual one. */
export function jsonProblem(text: string, error: JsonError): string {
  if (error.kind !== "syntax") return error.message;
  if (/,\s*(?:[}\]]|$)/.test(text)) return `${error.message}; no comma may follow the last item`;
  return /\{\s*[^\s"}]/.test(text) ? `${error.message}; keys and text take straight double quotes` : error.message;
}
