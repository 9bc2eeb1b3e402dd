import type { Json } from "../../base/json/value.ts";
import { Fault, startWork, TooMuchWork } from "../cel/work.ts";
import { holdsClosed } from "./closed.ts";
import type { Node } from "./node.ts";
import { Place, type Problem } from "./place.ts";
import { readSchema } from "./read.ts";
import { holds, stringHolds } from "./validate.ts";

/** Whether a value passes. Given a place, it also reports there every way in which the value does not. */
export type Test = (value: Json, at?: Place) => boolean;

export interface Schema {
  /** The keywords that are not enforced, and why. */
  problems: string[];
  /** Every way in which the value breaks the schema, read as the standard says. `field` is the value's own path. */
  validate(value: Json, field: string): Problem[];
}

/** Compiles a schema from anywhere, such as a server's tool list. No schema or value can make it stall. */
export async function compileSchema(schema: Json): Promise<Schema> {
  const { root, problems } = await readSchema(schema);
  const test = bounded((value, at) => holds(root, value, at));
  return {
    problems,
    validate(value, field) {
      if (test(value)) return [];
      const at = new Place(field);
      test(value, at);
      return at.problems;
    },
  };
}

/**
 * Compiles a schema as a policy means it: see `holdsClosed`. With `isRole` the value may be a string or a list of
 * them, and what the schema says of strings holds for each.
 */
export async function compileArgumentSchema(
  schema: Json,
  isRole: boolean,
): Promise<{ test: Test; problems: string[] }> {
  const { root, problems } = await readSchema(schema);
  if (isRole) root.about.add("string").add("array");
  const roots = [root];
  const isTyped = !root.isComposite && Boolean(root.type || root.enum || root.const);
  const test: Test = (value, at) => {
    let ok = holds(root, value, at);
    if (isTyped && typeof value !== "object") return ok;
    if (isRole && Array.isArray(value)) ok = stringsHold(root, value, at) && ok;
    return holdsClosed(roots, value, at) && ok;
  };
  return { test: bounded(test), problems };
}

function stringsHold(node: Node, list: Json[], at: Place | undefined): boolean {
  return (
    list.filter((item, index) => typeof item === "string" && !stringHolds(node, item, at?.child(index))).length === 0
  );
}

/** A value that cannot be checked exactly, or within the limit on work, does not pass. */
export function bounded(test: Test): Test {
  return (value, at) => {
    startWork();
    try {
      // A refusal always has a problem to show for it, since callers go by the list.
      return test(value, at) || (at?.problems.length === 0 && at.invalid("does not fit its schema"));
    } catch (error) {
      // A recursive schema on a deeply nested value can use up the stack.
      if (error instanceof RangeError) return at?.invalid("is nested too deeply to check") ?? false;
      if (!(error instanceof Fault || error instanceof TooMuchWork)) throw error;
      return at?.invalid(`could not be checked: ${error.message}`) ?? false;
    }
  };
}
