import type { JsonObject } from "../base/json/value.ts";
import type { Problem } from "../policy/json-schema/place.ts";

/** Gemini CLI adds this flag to every tool's schema, tells its model to use it, and passes it on to servers. */
const FLAG = "wait_for_previous";

/** What a schema has against the arguments, less the host's flag if it is undeclared. As a boolean, it carries nothing. */
export function problemsIn<Found extends Problem>(
  args: JsonObject,
  schema: { check(args: JsonObject): readonly Found[] },
): readonly Found[] {
  const problems = schema.check(args);
  if (!problems.some(({ code, field }) => code === "argument_unknown" && field === `args.${FLAG}`)) return problems;
  const { [FLAG]: flag, ...others } = args;
  return typeof flag === "boolean" ? schema.check(others) : problems;
}
