import { BUILT_IN, denial } from "../base/decision.ts";
import { isJsonObject, type Json } from "../base/json/value.ts";
import type { KeyPath } from "../policy/cel/shape.ts";
import { keysOfPath } from "../policy/dotted-path.ts";
import { foldKey, Place } from "../policy/json-schema/place.ts";
import type { ToolRule } from "../policy/policy.ts";
import type { Check } from "./check.ts";
import { problemsIn } from "./host-argument.ts";

/** Holds the arguments to each `args` list, and refuses a key that a tool could mistake for one the policy names. */
export const checkArguments: Check = ({ call, tool, findings }) => {
  for (const list of tool.args) {
    for (const { code, field, message, rule } of problemsIn(call.args, list)) {
      findings.push(denial(code, field, message, rule));
    }
  }
  if (tool.rules.length === 0 && tool.spend.length === 0 && tool.roles.size === 0) return undefined;
  const names = namesOf(tool);
  if (isSpeltRight(call.args, names)) return undefined;
  const root = new Place("args");
  isSpeltRight(call.args, names, root);
  for (const { code, field, message } of root.problems) findings.push(denial(code, field, message, BUILT_IN));
  return undefined;
};

/** The keys that a policy names in one object of the arguments, and in what lies under each. */
class Names {
  readonly members = new Map<string, Names>();
  /** The members that must be spelt exactly. One that only `args` lists is not among them. */
  readonly byFold = new Map<string, string>();
  /** What is named under every key. */
  any: Names | undefined;

  get isEmpty(): boolean {
    return this.members.size === 0 && this.any === undefined;
  }

  add([key, ...rest]: KeyPath): void {
    if (key === undefined) return;
    if (key === null) {
      this.any ??= new Names();
      this.any.add(rest);
      return;
    }
    this.byFold.set(foldKey(key), key);
    this.know(key).add(rest);
  }

  know(key: string): Names {
    const member = this.members.get(key) ?? new Names();
    this.members.set(key, member);
    return member;
  }
}

const namesByTool = new WeakMap<ToolRule, Names>();

function namesOf(tool: ToolRule): Names {
  let names = namesByTool.get(tool);
  if (names) return names;
  names = new Names();
  for (const { test } of tool.rules) for (const path of test.mentions) names.add(path);
  for (const { amount } of tool.spend) for (const path of amount.mentions) names.add(path);
  for (const dotted of tool.roles.keys()) names.add(keysOfPath(dotted));
  for (const list of tool.args) for (const name of list.names) names.know(name);
  namesByTool.set(tool, names);
  return names;
}

const INHERITED = "would give a tool that copies its arguments fields that no rule has seen. Leave it out";

/** Go's JSON reader ignores case, so it would take `Amount` for the `amount` that a rule looked at. */
function isSpeltRight(value: Json, names: Names, at?: Place): boolean {
  let ok = true;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      ok = isSpeltRight(value[index] as Json, names, at?.child(index)) && ok;
    }
    return ok;
  }
  if (!isJsonObject(value)) return true;
  for (const key of at ? Object.keys(value).sort() : Object.keys(value)) {
    const member = names.members.get(key);
    const meant = member ? undefined : names.byFold.get(foldKey(key));
    if (meant !== undefined) ok = at?.child(key)?.misspelt(meant) ?? false;
    if (key === "__proto__" && !member) ok = at?.child(key)?.invalid(INHERITED) ?? false;
    if (member && !member.isEmpty) ok = isSpeltRight(value[key] as Json, member, at?.child(key)) && ok;
    if (names.any) ok = isSpeltRight(value[key] as Json, names.any, at?.child(key)) && ok;
  }
  return ok;
}
