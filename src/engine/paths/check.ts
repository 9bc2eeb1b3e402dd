import { denial } from "../../base/decision.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import type { Check, Subject } from "../check.ts";
import { type Field, optionIn } from "../fields.ts";
import { isAnchored, judgePaths, MAX_PATHS, type PathUse } from "./judge.ts";
import { type FieldName, fieldName, isSweepingVerb, toolName } from "./names.ts";
import { isFileUrl } from "./readings.ts";
import { type Sign, signOf, signOfKey } from "./recognise.ts";

/** A path in a call's arguments. */
interface Found {
  field: Field;
  path: string;
  name: FieldName;
  sign: NonNullable<Sign>;
}

/** Finds every path in a call, works out what the tool would do with each, and judges that. */
export const checkPaths: Check = (subject) => {
  const found = findPaths(subject);
  if (found === undefined) return undefined;
  const base = subject.call.cwd ?? subject.policy.paths.base;
  const uses: PathUse[] = [];
  for (const siblings of byHolder(found)) addUses(subject, siblings, base, uses);
  if (subject.call.roots) addOtherStarts(subject.call.roots, base, uses);
  return judgePaths(subject, uses);
};

function addOtherStarts(roots: readonly string[], base: string | undefined, uses: PathUse[]): void {
  const relative = uses.filter(({ path }) => !/^(?:[/\\]|[A-Za-z]:[/\\])/.test(path));
  for (const root of roots) {
    if (root !== base && uses.length <= MAX_PATHS) for (const use of relative) uses.push({ ...use, base: root });
  }
}

function findPaths(subject: Subject): Found[] | undefined {
  let found: Found[] | undefined;
  for (const field of subject.fields) {
    const { value, role } = field;
    const hasPathRole = role === "read-path" || role === "write-path";
    if (role !== undefined && !hasPathRole && role !== "url") continue;
    const name = fieldName(field.name);
    const keySign = name.isPath && !field.isItem ? signOfKey(field) : undefined;
    if (keySign !== undefined) {
      found ??= [];
      found.push({ field, path: field.name, name, sign: keySign });
    }
    if (typeof value !== "string") {
      if (hasPathRole && !Array.isArray(value) && !isJsonObject(value)) refuseNonText(subject, field.path);
      continue;
    }
    const path = pathIn(field, name) ?? value;
    let sign: Sign;
    if (role === undefined) sign = signOf(field, path, name, subject.call.tool);
    else if (hasPathRole || isFileUrl(value)) sign = "sure";
    if (sign === undefined) continue;
    found ??= [];
    found.push({ field, path, name, sign });
  }
  return found;
}

/** The `/etc/a` of an item such as `--output=/etc/a`, in a list that is not known to hold paths. */
function pathIn(field: Field, list: FieldName): string | undefined {
  const option = optionIn(field);
  return option && list.holds === "unknown" && fieldName(option.name).holds !== "content" ? option.value : undefined;
}

export function refuseNonText({ findings, tool }: Subject, field: string): void {
  const message = "The policy expects a path here, and this is not text. Give the path as a string.";
  findings.push(denial("argument_invalid", field, message, tool.action.rule));
}

function byHolder(found: Found[]): Iterable<Found[]> {
  if (found.length === 1) return [found];
  const groups = new Map<JsonObject, Found[]>();
  for (const each of found) {
    const group = groups.get(each.field.holder);
    if (group === undefined) groups.set(each.field.holder, [each]);
    else group.push(each);
  }
  return groups.values();
}

/** Paths in one object bear on each other: one is moved to another, or starts in the folder that another names. */
function addUses(subject: Subject, siblings: Found[], base: string | undefined, uses: PathUse[]): void {
  const { call, tool, policy } = subject;
  const sources = siblings.filter(({ name }) => name.part !== "destination" && !name.isWorkplace);
  const sourcePaths = sources.map(({ path }) => path);
  const folders = siblings.filter(({ name, sign }) => name.part === "folder" && sign === "sure");
  const hasDestination = siblings.some(({ name }) => name.part === "destination");
  const transfers = hasDestination && sources.some(({ name }) => name.part === "source");
  const takesContents = tool.recursive ?? (transfers && !tool.readonly ? true : seemsRecursive(subject, siblings));
  // If a `source` is a file, then its `destination` is one too, whatever it looks like.
  const sureTransfer = transfers && siblings.some((each) => each.sign === "sure" && isTransferEnd(each));

  for (const each of siblings) {
    if (uses.length > MAX_PATHS) return;
    const { field, path, name } = each;
    const sign = sureTransfer && isTransferEnd(each) ? "sure" : each.sign;
    if (sign !== "sure" && base === undefined && !isAnchored(path)) continue;
    const receives = name.part === "destination" && sources.length > 0 && tool.recursive !== false;
    const spared = receives ? field.holder.overwrite !== true : name.isWorkplace;
    const use: PathUse = {
      field,
      path,
      base,
      write: field.role === "write-path" || (field.role !== "read-path" && !tool.readonly && !call.builtIn),
      recursive: tool.recursive === true || (takesContents && !spared),
      reads: policy.paths.labels.length > 0 && mayShow(call.tool, field),
      receives: receives ? sourcePaths : undefined,
      proof: sign === "sure" ? undefined : sign,
    };
    uses.push(use);
    if (name.part === "folder" || isAnchored(path)) continue;
    for (const folder of folders) if (folder.path !== ".") uses.push({ ...use, path: `${folder.path}/${path}` });
  }
}

/** An edit answers with the lines around it. A path with no role counts as written only because it may be. */
function mayShow(tool: string, { role }: Field): boolean {
  return role === "write-path"
    ? /edit|replace/i.test(tool)
    : !/^(?:write|save|create|append|delete|remove)/i.test(tool);
}

function isTransferEnd({ field }: Found): boolean {
  return /^(?:source|src|destination|dest|dst)$/i.test(field.name);
}

/** Whether a tool that the policy does not mark `recursive` is about to take a folder's contents all the same. */
function seemsRecursive({ call, tool }: Subject, siblings: Found[]): boolean {
  const { takesContents, leavesContents } = toolName(call.tool);
  if (takesContents) return true;
  if (tool.readonly) return false;
  const holder = siblings[0]?.field.holder as JsonObject;
  if (!leavesContents && (holder.recursive === true || call.args.recursive === true)) return true;
  return asksForSweep(holder) || (holder !== call.args && asksForSweep(call.args));
}

function asksForSweep({ action, operation, op, command, type }: JsonObject): boolean {
  const verb = action ?? operation ?? op ?? command ?? type;
  return typeof verb === "string" && !verb.includes(" ") && isSweepingVerb(verb);
}
