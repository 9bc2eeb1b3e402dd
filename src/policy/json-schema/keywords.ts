import { ExactNumber, isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { canonicalJson } from "../../base/json/write.ts";
import { closest } from "../../base/suggest.ts";
import { compare } from "../cel/numbers.ts";
import type { Pattern } from "../cel/pattern.ts";
import { Fault } from "../cel/work.ts";
import { compileFormat } from "./formats.ts";
import { type Bound, type Choices, type Node, TYPES, type Type } from "./node.ts";
import { few } from "./place.ts";

/** What a keyword needs from the reader of the whole schema. */
export interface Context {
  node: Node;
  schema: JsonObject;
  /** The node of a schema inside the keyword's value. It is filled in later. */
  child(schema: Json, key?: string | number): Node;
  resolve(reference: string): Node;
  pattern(source: string): Promise<Pattern>;
}

export interface Keyword {
  /** The type of value that it constrains. */
  about?: Type;
  /** A keyword without which it does nothing. */
  needs?: string;
  /** Stores the value in the node, or throws a `Fault`. */
  read(value: Json, context: Context): unknown;
}

type Read<Result> = (value: Json, context: Context) => Result | Promise<Result>;

function must(what: string): never {
  throw new Fault(`it must be ${what}`);
}

const text = (value: Json) => (typeof value === "string" ? value : must("a string"));
const flag = (value: Json) => (typeof value === "boolean" ? value : must("`true` or `false`"));
const list = (value: Json) => (Array.isArray(value) && value.length > 0 ? value : must("a list that is not empty"));
const members = (value: Json) => Object.entries(isJsonObject(value) ? value : must("a map"));
const bound = (value: Json) =>
  Number.isFinite(value) || value instanceof ExactNumber ? (value as Bound) : must("a number");
const positive = (value: Json) => (compare(bound(value), 0) > 0 ? (value as Bound) : must("more than 0"));
const schema: Read<Node> = (value, { child }) => child(value);
const schemas = (value: Json, { child }: Context) => list(value).map((each, index) => child(each, index));
const schemaMap = (value: Json, { child }: Context) =>
  members(value).map(([key, each]): [string, Node] => [key, child(each, key)]);

function count(value: Json): number {
  const number = Number(String(bound(value)));
  return Number.isInteger(number) && number >= 0 ? number : must("a whole number, 0 or more");
}

function names(value: Json): string[] {
  if (Array.isArray(value) && value.every((name) => typeof name === "string")) return value;
  return must("a list of field names. An argument itself is required unless it has `optional: true`");
}

function types(value: Json): Type[] {
  return (Array.isArray(value) ? list(value) : [value]).map((type) => {
    if (TYPES.includes(type as Type)) return type as Type;
    if (type === null) throw new Fault('write `"null"` in quotes');
    const meant = typeof type === "string" && (TYPES.find((each) => each.startsWith(type)) ?? closest(type, TYPES));
    return must(`${few(TYPES)}${meant ? `. Did you mean \`${meant}\`?` : ""}`);
  });
}

function choices(values: Json[]): Choices {
  const isScalar = (value: Json) => typeof value !== "object" || value === null;
  return {
    scalars: new Set(values.filter(isScalar)),
    texts: new Set(values.filter((value) => !isScalar(value)).map(canonicalJson)),
    shown: few(values.map(canonicalJson)),
  };
}

async function patternMap(value: Json, context: Context): Promise<[Pattern, Node][]> {
  const entries: [Pattern, Node][] = [];
  for (const [source, node] of schemaMap(value, context)) entries.push([await context.pattern(source), node]);
  return entries;
}

/** A keyword whose value, once read, goes in one field of the node. */
function into<Field extends keyof Node>(field: Field, read: Read<Node[Field]>, about?: Type, needs?: string): Keyword {
  return {
    about,
    needs,
    async read(value, context) {
      context.node[field] = await read(value, context);
    },
  };
}

function readDependencies(value: Json, { node, child }: Context): void {
  for (const [key, each] of members(value)) {
    if (Array.isArray(each)) node.dependentRequired.push([key, names(each)]);
    else node.dependentSchemas.push([key, child(each, key)]);
  }
}

/** Draft 7 gave `items` a list where later drafts use `prefixItems`. */
function readItems(value: Json, context: Context): void {
  if (!Array.isArray(value)) context.node.items = context.child(value);
  else context.node.prefixItems = schemas(value, context);
}

function readAdditionalItems(value: Json, { node, schema, child }: Context): void {
  if (!Array.isArray(schema.items)) throw new Fault("it does nothing unless `items` is a list");
  node.items = child(value);
}

const NOTES = "$schema $id $anchor $comment title description default examples deprecated readOnly writeOnly";
const CONTENT_NOTES = "contentEncoding contentMediaType contentSchema";

/** The keywords of drafts 7, 2019-09 and 2020-12, without dynamic references. */
export const KEYWORDS = new Map<string, Keyword>([
  ...`${NOTES} ${CONTENT_NOTES}`.split(" ").map((name): [string, Keyword] => [name, { read: () => undefined }]),
  ["$defs", { read: schemaMap }],
  ["definitions", { read: schemaMap }],
  ["$ref", { read: (value, { node, resolve }) => node.allOf.push(resolve(text(value))) }],
  ["type", into("type", types)],
  ["enum", into("enum", (value) => choices(list(value)))],
  ["const", into("const", (value) => choices([value]))],

  ["minimum", into("minimum", bound, "number")],
  ["maximum", into("maximum", bound, "number")],
  ["exclusiveMinimum", into("exclusiveMinimum", bound, "number")],
  ["exclusiveMaximum", into("exclusiveMaximum", bound, "number")],
  ["multipleOf", into("multipleOf", positive, "number")],

  ["minLength", into("minLength", count, "string")],
  ["maxLength", into("maxLength", count, "string")],
  ["pattern", into("pattern", (value, { pattern }) => pattern(text(value)), "string")],
  ["format", into("format", (value) => compileFormat(text(value)), "string")],

  ["items", { about: "array", read: readItems }],
  ["additionalItems", { about: "array", read: readAdditionalItems }],
  ["prefixItems", into("prefixItems", schemas, "array")],
  ["unevaluatedItems", into("unevaluatedItems", schema, "array")],
  ["contains", into("contains", schema, "array")],
  ["minContains", into("minContains", count, "array", "contains")],
  ["maxContains", into("maxContains", count, "array", "contains")],
  ["minItems", into("minItems", count, "array")],
  ["maxItems", into("maxItems", count, "array")],
  ["uniqueItems", into("uniqueItems", flag, "array")],

  ["properties", into("properties", (value, context) => new Map(schemaMap(value, context)), "object")],
  ["patternProperties", into("patternProperties", patternMap, "object")],
  ["additionalProperties", into("additionalProperties", schema, "object")],
  ["unevaluatedProperties", into("unevaluatedProperties", schema, "object")],
  ["propertyNames", into("propertyNames", schema, "object")],
  ["required", into("required", names, "object")],
  ["minProperties", into("minProperties", count, "object")],
  ["maxProperties", into("maxProperties", count, "object")],
  ["dependentRequired", { about: "object", read: readDependencies }],
  ["dependentSchemas", { about: "object", read: readDependencies }],
  ["dependencies", { about: "object", read: readDependencies }],

  ["allOf", { read: (value, context) => context.node.allOf.push(...schemas(value, context)) }],
  ["anyOf", into("anyOf", schemas)],
  ["oneOf", into("oneOf", schemas)],
  ["not", into("not", schema)],
  ["if", into("if", schema)],
  ["then", into("ifTrue", schema, undefined, "if")],
  ["else", into("ifFalse", schema, undefined, "if")],
]);
