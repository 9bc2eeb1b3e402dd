// What doors need in order to treat a tool's result.
import type { Json } from "../base/json/value.ts";

export { PieceMasker } from "../engine/secrets/pieces.ts";
export { holdsSecret, maskResult, maskResultJson } from "../engine/secrets/results.ts";

/** A test of values against a schema that a server gave, read as the standard says. */
export async function schemaTest(schema: Json): Promise<(value: Json) => boolean> {
  const { validate } = await (await import("../policy/json-schema/schema.ts")).compileSchema(schema);
  return (value) => validate(value, "result").length === 0;
}
