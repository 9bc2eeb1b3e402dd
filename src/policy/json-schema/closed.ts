import type { Json, JsonObject } from "../../base/json/value.ts";
import { keysOf } from "../cel/values.ts";
import { work, workOnText } from "../cel/work.ts";
import { type Node, type Type, typeOf } from "./node.ts";
import { foldKey, type Place } from "./place.ts";
import { appliedTo, listedNames, reportType } from "./validate.ts";

/**
 * What a policy means by a schema, beyond what the standard says. An object with `properties` has no other fields
 * unless it says so, and `maximum: 5` with no `type` asks for a number, where the standard would pass `"900"`.
 * This is a pass of its own because, inside `not`, `if` or `oneOf`, being stricter would let more through.
 */
export function holdsClosed(nodes: readonly Node[], value: Json, at?: Place): boolean {
  work(2);
  const type = typeOf(value);
  const applied = nodes.some(({ isComposite }) => isComposite) ? appliedTo(nodes, value) : nodes;
  if (!applied.some((node) => node.type || node.enum || node.const || node.about.has(type))) {
    const implied = new Set<Type>(applied.flatMap(({ about }) => [...about]));
    if (implied.size > 0) return reportType([...implied], value, at);
  }
  if (type === "object") return membersAreNamed(applied, value as JsonObject, at);
  return type !== "array" || itemsAreClosed(applied, value as Json[], at);
}

function itemsAreClosed(nodes: readonly Node[], list: Json[], at: Place | undefined): boolean {
  const schemasAt = (index: number) => {
    const own = nodes.flatMap(({ prefixItems, items }) => prefixItems?.[index] ?? items ?? []);
    return own.length > 0 ? own : nodes.flatMap(({ unevaluatedItems }) => unevaluatedItems ?? []);
  };
  const prefixLength = nodes.reduce((most, { prefixItems = [] }) => Math.max(most, prefixItems.length), 0);
  const rest = schemasAt(prefixLength);
  const end = rest.length > 0 ? list.length : Math.min(list.length, prefixLength);
  let ok = true;
  for (let index = 0; index < end && (ok || at); index++) {
    ok = holdsClosed(index < prefixLength ? schemasAt(index) : rest, list[index] as Json, at?.child(index)) && ok;
  }
  return ok;
}

function membersAreNamed(nodes: readonly Node[], object: JsonObject, at: Place | undefined): boolean {
  if (!nodes.some(({ about }) => about.has("object"))) return true;
  const listsFields = nodes.some(({ properties }) => properties);
  // Where a schema says what other fields may be, `holds` has judged them.
  const saysMore = nodes.some((node) => node.additionalProperties || node.unevaluatedProperties);
  let spellings: Map<string, string> | undefined;
  let ok = true;
  for (const key of at ? keysOf(object).sort() : keysOf(object)) {
    if (!ok && !at) break;
    work(nodes.length);
    const schemas = schemasOf(nodes, key);
    if (!nodes.some((node) => node.properties?.has(key) || node.required?.includes(key))) {
      workOnText(key.length * 8);
      spellings ??= new Map(listedNames(nodes).map((name) => [foldKey(name), name]));
      const meant = spellings.get(foldKey(key));
      const isUnknown = listsFields && !saysMore && schemas.length === 0;
      if (isUnknown) ok = at?.child(key)?.unknown([...spellings.values()]) ?? false;
      else if (meant !== undefined) ok = at?.child(key)?.misspelt(meant) ?? false;
    }
    if (schemas.length > 0) ok = holdsClosed(schemas, object[key] as Json, at?.child(key)) && ok;
  }
  return ok;
}

function schemasOf(nodes: readonly Node[], key: string): Node[] {
  const schemas: Node[] = [];
  for (const { properties, patternProperties = [], additionalProperties } of nodes) {
    const before = schemas.length;
    const listed = properties?.get(key);
    if (listed) schemas.push(listed);
    for (const [pattern, schema] of patternProperties) if (pattern.test(key)) schemas.push(schema);
    if (schemas.length === before && additionalProperties) schemas.push(additionalProperties);
  }
  return schemas.length > 0 ? schemas : nodes.flatMap(({ unevaluatedProperties }) => unevaluatedProperties ?? []);
}
