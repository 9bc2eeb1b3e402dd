import { fieldPath, isJsonObject, type JsonObject } from "../../../base/json/value.ts";
import type { RequestView } from "../../../doors/console/protocol.ts";

export interface Edit {
  before: string;
  after: string;
  everywhere: boolean;
}

/** What a call does to a file. `fields` are the arguments that the diff stands for. */
export type Change = { path?: string | undefined; fields: string[] } & (
  | { content: string }
  | { edits: Edit[] }
  | { patch: string }
);

const BEFORE = /^old(?:_?(?:text|str|string))?$/i;
const AFTER = /^new(?:_?(?:text|str|string))?$/i;
const CONTENT = /^(?:contents?|text|file_?text)$/i;
/** With one of these, a tool's content may be only a part of the file. */
const PARTIAL = /append|insert|prepend|offset|line|position|range|encoding|base64/i;
const PATCH = /^(?:\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ )/;
const PATCHING = /patch|diff/i;
const WRITING = /write|create|save/i;
const MAX_APPLIED = 200;
const MAX_RESULT = 4 << 20;

function textAt(holder: JsonObject, at: string, name: RegExp): { field: string; text: string } | undefined {
  const [key, ...rivals] = Object.keys(holder).filter((each) => name.test(each));
  const text = key === undefined ? undefined : holder[key];
  return typeof text === "string" && rivals.length === 0 ? { field: fieldPath(at, key as string), text } : undefined;
}

function editIn(holder: unknown, at: string): { edit: Edit; fields: string[] } | undefined {
  if (!isJsonObject(holder)) return undefined;
  const [before, after] = [textAt(holder, at, BEFORE), textAt(holder, at, AFTER)];
  if (!before || !after) return undefined;
  const everywhere = holder.replace_all === true || holder.replaceAll === true;
  return { edit: { before: before.text, after: after.text, everywhere }, fields: [before.field, after.field] };
}

type Asked = Pick<RequestView, "tool" | "args" | "paths">;

/**
 * Recognises the usual file tools. A wrong diff is worse than none, so there is none for any other call, nor for one
 * that can be read in two ways: the tool may ignore the argument that looks harmless.
 */
export function changeOf(call: Asked): Change | undefined {
  const [written, ...others] = call.paths.filter(({ write }) => write);
  const path = others.length === 0 ? (written?.real[0] ?? written?.given) : undefined;
  const readings = [...asPatch(call), ...asEdits(call), ...asContent(call)];
  const [change] = readings;
  if (!change || readings.length > 1) return undefined;
  if ("patch" in change) return change;
  return path === undefined || ("content" in change && mayBePartial(call)) ? undefined : { ...change, path };
}

/** A file's content or a command can look like a patch too, so the tool or the field must say that it is one. */
function asPatch({ tool, args }: Asked): Change[] {
  return Object.entries(args).flatMap(([key, patch]) =>
    typeof patch === "string" && PATCH.test(patch) && PATCHING.test(`${tool} ${key}`)
      ? { patch, fields: [fieldPath("args", key)] }
      : [],
  );
}

function asEdits({ args }: Asked): Change[] {
  const listed = Array.isArray(args.edits) ? args.edits.map((each, at) => editIn(each, `args.edits[${at}]`)) : [];
  return [listed, [editIn(args, "args")]].flatMap((found) =>
    found.length > 0 && found.every((each) => each !== undefined)
      ? { edits: found.map(({ edit }) => edit), fields: found.flatMap(({ fields }) => fields) }
      : [],
  );
}

const actionOf = ({ tool, args }: Asked) => `${tool} ${typeof args.command === "string" ? args.command : ""}`;

function asContent(call: Asked): Change[] {
  const content = textAt(call.args, "args", CONTENT);
  return content && WRITING.test(actionOf(call)) ? [{ content: content.text, fields: [content.field] }] : [];
}

function mayBePartial(call: Asked): boolean {
  const { mode } = call.args;
  const hasMode = mode !== undefined && mode !== "rewrite" && mode !== "overwrite";
  return hasMode || [actionOf(call), ...Object.keys(call.args)].some((name) => PARTIAL.test(name));
}

/** Undefined unless each edit fits beyond doubt. */
export function applyEdits(text: string, edits: Edit[]): string | undefined {
  if (edits.length > MAX_APPLIED) return undefined;
  let result = text;
  for (const { before, after, everywhere } of edits) {
    const parts = before === "" ? [] : result.split(before);
    if (parts.length < 2 || (parts.length > 2 && !everywhere)) return undefined;
    if (result.length + parts.length * after.length > MAX_RESULT) return undefined;
    result = parts.join(after);
  }
  return result;
}
