import type { Json, JsonObject } from "../../base/json/value.ts";
import { Place, type Problem } from "./place.ts";
import { compileArgumentSchema } from "./schema.ts";

/** A tool's input schema as its server listed it. */
export interface ListedSchema {
  check(args: JsonObject): readonly Problem[];
}

/** Never fails: what cannot be understood of a schema is not held against a call. */
export async function compileListedSchema(inputSchema: Json | undefined): Promise<ListedSchema> {
  const { test, problems } = await compileArgumentSchema(inputSchema ?? true, false);
  return {
    check(args) {
      if (problems.length > 0 || test(args)) return [];
      const at = new Place("args");
      test(args, at);
      return at.problems;
    },
  };
}
