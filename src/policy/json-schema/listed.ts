import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { holdsClosed } from "./closed.ts";
import { Node, TYPES } from "./node.ts";
import { Place, type Problem } from "./place.ts";
import { constant, type Part, readSchema } from "./read.ts";
import { bounded } from "./schema.ts";
import { holds } from "./validate.ts";

/** A tool's input schema as its server listed it. */
export interface ListedSchema {
  check(args: JsonObject): readonly Problem[];
}

/**
 * The keywords that say which fields there are, and those about values that every validator reads alike. Patterns,
 * formats, `multipleOf` and negations are left to the server, which may well accept what this one would refuse.
 */
const READ = new Set(
  `$ref type enum const minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems items
  additionalItems prefixItems properties patternProperties additionalProperties unevaluatedProperties required
  dependencies dependentSchemas allOf anyOf oneOf if then else`.split(/\s+/),
);
/** The only text of a server's that a message may repeat. */
const SHORT_NAME = /^[\w$@.-]{1,40}$/;
const NO_PROBLEMS = Object.freeze([]);

/** Never fails: what cannot be understood of a schema is not held against a call. */
export async function compileListedSchema(inputSchema: Json | undefined): Promise<ListedSchema> {
  const { root, parts } = await readSchema(inputSchema ?? true, (keyword) => READ.has(keyword));
  if (!isJsonObject(inputSchema) || root.isNever) return { check: () => NO_PROBLEMS };
  for (const [schema, part] of parts) loosen(schema, part, part.node === root);
  openFreeBranches(parts);
  const roots = [root];
  const test = bounded((value, at) => {
    const isValid = holds(root, value, at);
    return holdsClosed(roots, value, at) && isValid;
  });
  return {
    check(args) {
      if (test(args)) return NO_PROBLEMS;
      const at = new Place("args");
      test(args, at);
      return at.problems.map(reworded);
    },
  };
}

/** Reads one schema as servers mean it. */
function loosen(schema: JsonObject, { node, isFlawed }: Part, isRoot: boolean): void {
  const properties = isJsonObject(schema.properties) ? schema.properties : {};
  // A field with a default is listed as required by generators that describe the parsed value.
  node.required = node.required?.filter((name) => {
    const field = properties[name];
    return SHORT_NAME.test(name) && !(isJsonObject(field) && Object.hasOwn(field, "default"));
  });
  // Some models send `null` for each field that they leave out.
  const required = new Set(node.required);
  for (const [name, field] of node.properties ?? []) field.isNullable ||= !required.has(name);
  node.isNullable ||= schema.nullable === true;
  node.type ??= TYPES;

  // With keywords left unread, more than one form may fit, and a condition may come out either way.
  if (node.oneOf) node.allOf.push(anyOf(node.oneOf));
  for (const branch of [node.if, node.ifTrue, node.ifFalse])
    if (branch) node.allOf.push(anyOf([branch, constant(true)]));
  node.oneOf = node.if = node.ifTrue = node.ifFalse = undefined;

  // Generators write a free-form object with empty `properties`. At the top, that is a tool with no arguments.
  if (!isRoot && node.properties?.size === 0) node.properties = undefined;
  if (isFlawed || schema.$dynamicRef || schema.$recursiveRef) open(node);
}

/** A form that is any object at all permits any field, unless the fields are listed beside the forms. */
function openFreeBranches(parts: ReadonlyMap<JsonObject, Part>): void {
  for (const [schema, { node }] of parts) {
    if (node.properties) continue;
    for (const form of [schema.anyOf, schema.oneOf].flat()) {
      const branch = isJsonObject(form) ? parts.get(form)?.node : undefined;
      if (branch && isAnyObject(branch)) open(branch);
    }
  }
}

function isAnyObject(node: Node): boolean {
  const saysMore = node.properties ?? node.additionalProperties ?? node.required?.[0] ?? node.enum ?? node.const;
  return saysMore === undefined && !node.isComposite && node.type?.includes("object") === true;
}

function open(node: Node): void {
  node.additionalProperties = constant(true);
}

function anyOf(branches: Node[]): Node {
  return Object.assign(new Node(), { anyOf: branches, isComposite: true });
}

/** Enumerations and lists of names are the server's own text, which could carry orders for the model. */
function reworded({ code, field, message }: Problem): Problem {
  const say = (fault: string) => ({ code, field, message: `\`${field}\` ${fault}` });
  const fault = message.slice(`\`${field}\` `.length);
  if (code === "argument_invalid") {
    return say(fault.includes("`") ? "does not fit this tool's input schema. Send what that permits." : fault);
  }
  const meant = /^[^`]*Did you mean `(.*)`\?$/s.exec(fault)?.[1] ?? "";
  const advice = SHORT_NAME.test(meant) ? `Did you mean \`${meant}\`?` : "Leave it out.";
  return say(`is not a field that this tool declares. ${advice}`);
}
