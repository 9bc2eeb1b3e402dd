import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { canonicalJson } from "../../base/json/write.ts";
import { plural } from "../../base/text.ts";
import { compare, divide, isWhole } from "../cel/numbers.ts";
import { keysOf, lengthOf } from "../cel/values.ts";
import { work } from "../cel/work.ts";
import { type Bound, type Choices, type Node, TYPE_NAMES, type Type, typeOf } from "./node.ts";
import type { Place } from "./place.ts";

type At = Place | undefined;

/** Whether the value fits the schema. Given a place, it goes on past the first problem and reports each one. */
export function holds(node: Node, value: Json, at?: Place): boolean {
  work(2);
  if (value === null && node.isNullable) return true;
  if (node.isNever) return at?.invalid("may not be sent. Leave it out") ?? false;
  const type = typeOf(value);
  if (node.type && !hasType(node.type, type, value)) return reportType(node.type, value, at);
  if (node.enum && !isChoice(node.enum, value)) return at?.invalid(`must be ${node.enum.shown}`) ?? false;
  if (node.const && !isChoice(node.const, value)) return at?.invalid(`must be ${node.const.shown}`) ?? false;
  let ok = true;
  if (type === "number") ok = numberHolds(node, value as Bound, at);
  else if (type === "string") ok = stringHolds(node, value as string, at);
  else if (type === "array" && node.about.has(type)) ok = listHolds(node, value as Json[], at);
  else if (type === "object" && node.about.has(type)) ok = objectHolds(node, value as JsonObject, at);
  return node.isComposite && (ok || at) ? branchesHold(node, value, at) && ok : ok;
}

export function reportType(wanted: readonly Type[], value: Json, at: At): false {
  if (!at) return false;
  const type = typeOf(value);
  const found = type === "number" && wanted.includes("integer") ? "a fraction" : TYPE_NAMES[type];
  return at.invalid(`must be ${wanted.map((each) => TYPE_NAMES[each]).join(" or ")}, not ${found}`);
}

function hasType(wanted: readonly Type[], type: Type, value: Json): boolean {
  return wanted.includes(type) || (type === "number" && wanted.includes("integer") && isWhole(value as Bound));
}

function isChoice({ scalars, texts }: Choices, value: Json): boolean {
  if (typeof value !== "object" || value === null) return scalars.has(value);
  return texts.size > 0 && texts.has(canonical(value));
}

function canonical(value: Json): string {
  const text = canonicalJson(value);
  work(10 + text.length * (typeof value === "object" ? 2 : 0.125));
  return text;
}

function numberHolds(node: Node, value: Bound, at: At): boolean {
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below, multipleOf } = node;
  let ok = true;
  if (minimum !== undefined && compare(value, minimum) < 0) ok = at?.invalid(`must be at least ${minimum}`) ?? false;
  if (maximum !== undefined && compare(value, maximum) > 0) ok = at?.invalid(`must be at most ${maximum}`) ?? false;
  if (above !== undefined && compare(value, above) <= 0) ok = at?.invalid(`must be more than ${above}`) ?? false;
  if (below !== undefined && compare(value, below) >= 0) ok = at?.invalid(`must be less than ${below}`) ?? false;
  if (multipleOf !== undefined && !isWhole(divide(value, multipleOf))) {
    ok = at?.invalid(`must be a multiple of ${multipleOf}`) ?? false;
  }
  return ok;
}

export function stringHolds({ minLength, maxLength, pattern, format }: Node, text: string, at: At): boolean {
  if (minLength !== undefined || maxLength !== undefined) {
    if (!countHolds(lengthOf(text), minLength, maxLength, "character", at)) return false;
  }
  let ok = true;
  if (pattern && !pattern.test(text)) ok = at?.invalid(`must match the pattern \`${pattern.source}\``) ?? false;
  if (format && !format.test(text)) ok = at?.invalid(`must be in the format \`${format.name}\``) ?? false;
  return ok;
}

function countHolds(count: number, least = 0, most = Number.POSITIVE_INFINITY, noun: string, at: At): boolean {
  if (count < least) return at?.invalid(`must have at least ${plural(least, noun)}`) ?? false;
  return count <= most || (at?.invalid(`must have at most ${plural(most, noun)}`) ?? false);
}

function listHolds(node: Node, list: Json[], at: At): boolean {
  const { prefixItems, items, contains, unevaluatedItems } = node;
  let ok = countHolds(list.length, node.minItems, node.maxItems, "item", at);
  const applied = unevaluatedItems && appliedTo([node], list);
  for (let index = 0; index < list.length && (ok || at); index++) {
    const item = list[index] as Json;
    const isLeft = applied && !applied.some((each) => coversItem(each, index, item, each !== node));
    const schema = isLeft ? unevaluatedItems : (prefixItems?.[index] ?? items);
    if (!schema && !applied) break;
    if (schema && !holds(schema, item, at?.child(index))) ok = false;
  }
  if (contains && (ok || at)) {
    const count = list.filter((item) => holds(contains, item)).length;
    ok = countHolds(count, node.minContains ?? 1, node.maxContains, "matching item", at) && ok;
  }
  if (node.uniqueItems && (ok || at) && new Set(list.map(canonical)).size < list.length) {
    ok = at?.invalid("must not hold the same item twice") ?? false;
  }
  return ok;
}

function coversItem(node: Node, index: number, item: Json, isInner: boolean): boolean {
  work(1);
  if (node.items || node.prefixItems?.[index] || (isInner && node.unevaluatedItems)) return true;
  return node.contains !== undefined && holds(node.contains, item);
}

function objectHolds(node: Node, object: JsonObject, at: At): boolean {
  const keys = keysOf(object);
  let ok = countHolds(keys.length, node.minProperties, node.maxProperties, "field", at);
  ok = hasAll(object, node.required, at) && ok;
  for (const [key, names] of node.dependentRequired) {
    work(1);
    if (Object.hasOwn(object, key)) ok = hasAll(object, names, at) && ok;
  }
  const applied = node.unevaluatedProperties && appliedTo([node], object);
  for (const key of at ? keys.sort() : keys) {
    if (!ok && !at) break;
    ok = memberHolds(node, key, object[key] as Json, applied, at?.child(key)) && ok;
  }
  return ok;
}

function hasAll(object: JsonObject, names: readonly string[] = [], at: At): boolean {
  work(names.length);
  let ok = true;
  for (const name of names)
    if (!Object.hasOwn(object, name)) ok = at?.child(name)?.invalid("is missing. Send it") ?? false;
  return ok;
}

function memberHolds(node: Node, key: string, value: Json, applied: Node[] | undefined, at: At): boolean {
  const listed = node.properties?.get(key);
  let ok = !listed || holds(listed, value, at);
  let isNamed = listed !== undefined;
  for (const [pattern, schema] of node.patternProperties ?? []) {
    if (!pattern.test(key)) continue;
    isNamed = true;
    ok = holds(schema, value, at) && ok;
  }
  if (node.propertyNames && !holds(node.propertyNames, key))
    ok = at?.invalid("has a name that is not permitted") ?? false;
  if (isNamed) return ok;
  const isLeft = applied && !applied.some((each) => coversMember(each, key, each !== node));
  const rest = isLeft ? node.unevaluatedProperties : node.additionalProperties;
  if (rest?.isNever) return at?.unknown(listedNames(applied ?? [node])) ?? false;
  return (!rest || holds(rest, value, at)) && ok;
}

function coversMember(node: Node, key: string, isInner: boolean): boolean {
  work(1);
  return Boolean(node.additionalProperties || (isInner && node.unevaluatedProperties)) || node.names(key);
}

export function listedNames(nodes: readonly Node[]): string[] {
  const names = nodes.flatMap(({ properties }) => [...(properties?.keys() ?? [])]);
  work(names.length * 5);
  return [...new Set(names)];
}

function branchesHold(node: Node, value: Json, at: At): boolean {
  const { anyOf, oneOf, not } = node;
  let ok = true;
  for (const branch of required(node, value)) ok = (ok || at !== undefined) && holds(branch, value, at) && ok;
  if (anyOf && !anyOf.some((branch) => holds(branch, value))) ok = reportBranches(anyOf, value, at);
  if (oneOf) {
    const fitting = oneOf.filter((branch) => holds(branch, value)).length;
    if (fitting === 0) ok = reportBranches(oneOf, value, at);
    if (fitting > 1) ok = at?.invalid("fits more than one of the forms in `oneOf`, and must fit just one") ?? false;
  }
  if (not && holds(not, value)) ok = at?.invalid("has a value that `not` rules out. Send another") ?? false;
  return ok;
}

/** The branches that the value has to fit. */
function required(node: Node, value: Json): Node[] {
  work(5 + node.dependentSchemas.length);
  const branches = [...node.allOf];
  const consequence = node.if && (holds(node.if, value) ? node.ifTrue : node.ifFalse);
  if (consequence) branches.push(consequence);
  for (const [key, branch] of node.dependentSchemas) {
    if (isJsonObject(value) && Object.hasOwn(value, key)) branches.push(branch);
  }
  return branches;
}

/** If only one branch is for a value of this type, its problems say more than "none fits". */
function reportBranches(branches: readonly Node[], value: Json, at: At): false {
  if (!at) return false;
  const near = branches.filter(({ type }) => !type || hasType(type, typeOf(value), value));
  if (near.length === 0) return reportType([...new Set(branches.flatMap(({ type }) => type ?? []))], value, at);
  if (near.length > 1) return at.invalid(`must fit one of the ${branches.length} forms that its schema permits`);
  holds(near[0] as Node, value, at);
  return false;
}

/** These schemas and, of their branches, all that describe the value. */
export function appliedTo(nodes: readonly Node[], value: Json): Node[] {
  const applied = new Set(nodes);
  for (const node of applied) {
    work(5);
    if (!node.isComposite) continue;
    const fitting = (branches: Node[] = []) => {
      const some = branches.filter((branch) => holds(branch, value));
      // When none fits, the value is refused anyway, and a field that any of them names is not unknown.
      return some.length > 0 ? some : branches;
    };
    if (node.if && holds(node.if, value)) applied.add(node.if);
    for (const branch of [...required(node, value), ...fitting(node.anyOf), ...fitting(node.oneOf)])
      applied.add(branch);
  }
  return [...applied];
}
