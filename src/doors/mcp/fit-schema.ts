// The official clients throw away a result whose structured content breaks the tool's `outputSchema`, as a mask can.
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { schemaTest } from "../../gate/results.ts";
import { strictly } from "./list-reply.ts";
import { RawMessage, toSource } from "./raw-message.ts";

const NOTE =
  "The call succeeded, so do not repeat it. It is flagged as an error only because Gatelatch masked a secret in its result, which then no longer fits the tool's output schema.";
const ADDRESS = /^[a-z][a-z\d+.-]*:\/\//i;
const MARKER = /\[gatelatch:masked ([\w-]+)\]/g;

/** The masked reply in a form that a validating client accepts, if it would have accepted the original. */
export async function fitSchema(original: Buffer, masked: Buffer, schema: Json): Promise<Buffer> {
  const message = new RawMessage(masked);
  // A finished task's result stands inside the task.
  const path = message.has(["result", "result", "structuredContent"]) ? ["result", "result"] : ["result"];
  const [before, result] = [new RawMessage(original).read([...path, "structuredContent"]), message.read(path)];
  if (before === undefined || !isJsonObject(result)) return masked;
  const { structuredContent = null, content, ...rest } = result;
  const fits = await schemaTest(schema);
  if (fits(structuredContent) || !fits(before)) return masked;

  const respelt = withEncodedMarkers(structuredContent);
  if (fits(respelt)) return message.with([[...path, "structuredContent"], toSource(writeJson(respelt))]);

  // Only an error may go without structured content.
  const parts = Array.isArray(content) ? content : [];
  const text = writeJson(structuredContent);
  const isTold = parts.some((part) => isJsonObject(part) && writeJson(strictly(String(part.text))) === text);
  const added = (isTold ? [NOTE] : [text, NOTE]).map((words): JsonObject => ({ type: "text", text: words }));
  return message.with([path, toSource(writeJson({ ...rest, content: [...parts, ...added], isError: true }))]);
}

/** A URL may hold neither brackets nor spaces. */
function withEncodedMarkers(value: Json): Json {
  if (typeof value === "string")
    return ADDRESS.test(value) ? value.replace(MARKER, "%5Bgatelatch:masked%20$1%5D") : value;
  if (Array.isArray(value)) return value.map(withEncodedMarkers);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withEncodedMarkers(member)]));
}
