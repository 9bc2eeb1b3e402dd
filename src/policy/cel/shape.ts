import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import type { ArgumentData } from "../data.ts";
import type { Kind } from "./values.ts";

/** The keys that lead from `args` to a value, with no list indexes. `null` stands for any key. */
export type KeyPath = readonly (string | null)[];

/** What is known about a value before any call is made. */
export interface Shape {
  /** Absent when it could be anything. */
  kinds?: readonly Kind[] | undefined;
  /** Every member that it may have, if the policy names them all. */
  members?: ReadonlyMap<string, Shape> | undefined;
  item?: Shape | undefined;
  /** Where in the arguments it, or its items, may come from. */
  from?: readonly KeyPath[] | undefined;
  /** The objects in the arguments that it may be a key of. */
  keyOf?: readonly KeyPath[] | undefined;
  /** The strings written in the expression that it, or its items, may be. */
  texts?: readonly string[] | undefined;
}

const KIND_OF_TYPE: Record<string, Kind> = {
  null: "null",
  boolean: "bool",
  integer: "number",
  number: "number",
  string: "string",
  array: "list",
  object: "map",
};

/** Keywords under which an object may have members that its `properties` do not list. */
const WIDENING = ["patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas", "dependencies"];

export function shapeOfArguments(args: readonly ArgumentData[] | undefined): Shape {
  const members = args && new Map(args.map((argument) => [argument.name, shapeOfArgument(argument)]));
  return { kinds: ["map"], members, from: [[]] };
}

function shapeOfArgument({ role, schema }: ArgumentData): Shape {
  if (schema) return shapeOfSchema(schema);
  return role && role !== "any" ? { kinds: ["string", "list"], item: { kinds: ["string"] } } : {};
}

function shapeOfSchema(schema: Json | undefined): Shape {
  if (!isJsonObject(schema)) return {};
  const kinds = schema.type === undefined ? [] : [schema.type].flat().flatMap((type) => KIND_OF_TYPE[`${type}`] ?? []);
  return {
    kinds: kinds.length > 0 ? kinds : undefined,
    members: membersOf(schema),
    item: schema.prefixItems ? undefined : shapeOfSchema(schema.items),
  };
}

function membersOf(schema: JsonObject): Shape["members"] {
  const { properties, required, additionalProperties, unevaluatedProperties } = schema;
  if (!isJsonObject(properties) || additionalProperties || unevaluatedProperties) return undefined;
  if (WIDENING.some((keyword) => Object.hasOwn(schema, keyword))) return undefined;
  const members = new Map<string, Shape>((Array.isArray(required) ? required : []).map((name) => [`${name}`, {}]));
  for (const [name, member] of Object.entries(properties)) members.set(name, shapeOfSchema(member));
  return members;
}

export function mayBe(shape: Shape, kind: Kind): boolean {
  return shape.kinds?.includes(kind) ?? true;
}

/** The shape of a value that may be any one of these. */
export function eitherShape(shapes: readonly Shape[]): Shape {
  const isKnown = shapes.length > 0 && shapes.every(({ kinds }) => kinds);
  return {
    kinds: isKnown ? [...new Set(shapes.flatMap(({ kinds }) => kinds ?? []))] : undefined,
    from: [...new Set(shapes.flatMap(({ from }) => from ?? []))],
    texts: [...new Set(shapes.flatMap(({ texts }) => texts ?? []))],
  };
}

export function listShape(item: Shape): Shape {
  return { kinds: ["list"], item, from: item.from, keyOf: item.keyOf, texts: item.texts };
}

export function itemShape({ item, from, keyOf, texts }: Shape): Shape {
  return { ...item, from, keyOf, texts };
}
