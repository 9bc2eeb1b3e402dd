import { isJsonObject, type Json, type JsonObject } from "../base/json/value.ts";
import type { ArgumentData, Placed } from "./data.ts";
import { Place, type Problem } from "./json-schema/place.ts";
import type { Test } from "./json-schema/schema.ts";

/** A compiled `args`: the only fields that a tool takes, and what each may hold. */
export interface ArgumentList {
  names: readonly string[];
  /** Every problem with a call's arguments, each with the place in the policy behind it. */
  check(args: JsonObject): readonly (Problem & { rule: string })[];
}

interface Argument {
  name: string;
  optional: boolean;
  rule: string;
  test: Test;
}

const loadSchemas = () => import("./json-schema/schema.ts");
const NO_PROBLEMS = Object.freeze([]);

/** The schemas must have passed `schemaProblem`. */
export async function compileArguments({ value, rule }: Placed<ArgumentData[]>): Promise<ArgumentList> {
  const list: Argument[] = [];
  for (const data of value)
    list.push({ name: data.name, optional: data.optional, rule: data.rule, test: await testOf(data) });
  const names = list.map(({ name }) => name);
  return { names, check: (args) => (passes(list, args) ? NO_PROBLEMS : problemsOf(list, names, rule, args)) };
}

/** What is wrong with an argument's schema. Nothing in one is ever silently ignored. */
export async function schemaProblem(schema: JsonObject): Promise<string | undefined> {
  const { problems } = await (await loadSchemas()).compileSchema(schema);
  return problems.length > 0 ? problems.slice(0, 5).join(" ") : undefined;
}

async function testOf({ role, schema }: ArgumentData): Promise<Test> {
  const isText = role !== undefined && role !== "any" && !(schema && describesOthers(schema));
  if (!schema) return isText ? holdsText : () => true;
  const { test, problems } = await (await loadSchemas()).compileArgumentSchema(schema, isText);
  if (problems.length > 0) throw new Error(problems[0]);
  return isText ? (value, at) => holdsText(value, at) && test(value, at) : test;
}

/** Whether a schema beside a role asks for more than strings and lists of them. If so, it alone sets the type. */
function describesOthers(schema: Json | undefined): boolean {
  if (Array.isArray(schema)) return schema.some(describesOthers);
  if (!isJsonObject(schema)) return false;
  const { type = [], items, anyOf, oneOf, allOf } = schema;
  if ([type].flat().some((each) => each !== "string" && each !== "array")) return true;
  if ([schema.enum ?? [], schema.const ?? []].flat().some((each) => typeof each !== "string")) return true;
  if (schema.properties || schema.additionalProperties || schema.$ref) return true;
  return (isJsonObject(items) && items.type === "array") || [items, anyOf, oneOf, allOf].some(describesOthers);
}

function holdsText(value: Json, at?: Place): boolean {
  if (typeof value === "string") return true;
  if (!Array.isArray(value)) return at?.invalid("must be a string, or a list of strings") ?? false;
  let ok = true;
  for (let index = 0; index < value.length; index++) {
    if (typeof value[index] !== "string") ok = at?.child(index)?.invalid("must be a string") ?? false;
  }
  return ok;
}

function passes(list: readonly Argument[], args: JsonObject): boolean {
  let named = 0;
  for (const { name, optional, test } of list) {
    if (Object.hasOwn(args, name)) {
      if (!test(args[name] as Json)) return false;
      named++;
    } else if (!optional) return false;
  }
  return named === Object.keys(args).length;
}

function problemsOf(list: readonly Argument[], names: readonly string[], listRule: string, args: JsonObject) {
  const problems: (Problem & { rule: string })[] = [];
  function collect(rule: string, check: (root: Place) => void): void {
    const root = new Place("args");
    check(root);
    for (const problem of root.problems) problems.push({ ...problem, rule });
  }
  collect(listRule, (root) => {
    const known = new Set(names);
    const unknown = Object.keys(args).filter((key) => !known.has(key));
    for (const key of unknown.sort()) root.child(key)?.unknown(names);
  });
  for (const { name, optional, rule, test } of list) {
    collect(rule, (root) => {
      const at = new Place(name, root);
      if (Object.hasOwn(args, name)) test(args[name] as Json, at);
      else if (!optional) at.invalid("is missing. Send it");
    });
  }
  return problems;
}
