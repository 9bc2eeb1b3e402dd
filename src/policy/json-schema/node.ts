import type { ExactNumber, Json } from "../../base/json/value.ts";
import type { Pattern } from "../cel/pattern.ts";
import { type Kind, kindOf } from "../cel/values.ts";
import type { Format } from "./formats.ts";

export const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"] as const;
export type Type = (typeof TYPES)[number];

export const TYPE_NAMES: Record<Type, string> = {
  null: "null",
  boolean: "true or false",
  integer: "a whole number",
  number: "a number",
  string: "a string",
  array: "a list",
  object: "an object",
};

export function typeOf(value: Json): Exclude<Type, "integer"> {
  const kind = kindOf(value) as Exclude<Kind, "timestamp" | "duration" | "type">;
  return kind === "bool" ? "boolean" : kind === "list" ? "array" : kind === "map" ? "object" : kind;
}

/** The values of an `enum` or a `const`. */
export interface Choices {
  scalars: ReadonlySet<Json>;
  /** The canonical JSON of the others: lists, objects and exact numbers. */
  texts: ReadonlySet<string>;
  shown: string;
}

export type Bound = number | ExactNumber;

/** One compiled schema. Each field is the keyword of that name, and every node has them all, which keeps reads quick. */
export class Node {
  /** The schema `false`. */
  isNever = false;
  /** `null` passes, whatever else it says. */
  isNullable = false;
  /** The types that its keywords are about. */
  readonly about = new Set<Type>();
  /** Whether it has a keyword that applies another schema to the same value. */
  isComposite = false;
  type?: readonly Type[];
  enum?: Choices;
  const?: Choices;

  minimum?: Bound;
  maximum?: Bound;
  exclusiveMinimum?: Bound;
  exclusiveMaximum?: Bound;
  multipleOf?: Bound;

  minLength?: number;
  maxLength?: number;
  pattern?: Pattern;
  format?: Format;

  prefixItems?: Node[];
  items?: Node;
  unevaluatedItems?: Node;
  contains?: Node;
  minContains?: number;
  maxContains?: number;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;

  properties?: Map<string, Node>;
  patternProperties?: [Pattern, Node][];
  additionalProperties?: Node;
  unevaluatedProperties?: Node;
  propertyNames?: Node;
  required?: string[];
  minProperties?: number;
  maxProperties?: number;
  readonly dependentRequired: [string, string[]][] = [];
  readonly dependentSchemas: [string, Node][] = [];

  /** It also holds the target of `$ref`. */
  readonly allOf: Node[] = [];
  anyOf?: Node[];
  oneOf?: Node[];
  not?: Node;
  if?: Node;
  /** A field named `then` would make this a promise to `await`. */
  ifTrue?: Node;
  ifFalse?: Node;

  /** Every schema that it may apply to the same value. */
  get branches(): Node[] {
    const dependents = this.dependentSchemas.map(([, node]) => node);
    const { allOf, anyOf, oneOf, not, ifTrue, ifFalse } = this;
    return [allOf, anyOf, oneOf, not, this.if, ifTrue, ifFalse, dependents].flatMap((nodes) => nodes ?? []);
  }

  /** Whether `properties` or `patternProperties` covers the key. */
  names(key: string): boolean {
    return Boolean(this.properties?.has(key) || this.patternProperties?.some(([pattern]) => pattern.test(key)));
  }
}
