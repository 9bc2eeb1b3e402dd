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

const BEFORE = /^old_?(?:text|str|string)$/i;
const AFTER = /^new_?(?:text|str|string)$/i;
const CONTENT = /^(?:contents?|text|file_?text)$/i;
/** With one of these, a tool's content may be only a part of the file. */
const PARTIAL = /append|insert|prepend|offset|line|position|range|encoding|base64/i;
const PATCH = /^(?:\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ )/;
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

/** Recognises the usual file tools. For any other call there is no diff, since a wrong one is worse than none. */
export function changeOf({ tool, args, paths }: Pick<RequestView, "tool" | "args" | "paths">): Change | undefined {
  for (const [key, patch] of Object.entries(args)) {
    if (typeof patch === "string" && PATCH.test(patch)) return { patch, fields: [fieldPath("args", key)] };
  }
  const [written, ...others] = paths.filter(({ write }) => write);
  if (!written || others.length > 0) return undefined;
  const path = written.real[0] ?? written.given;

  const listed = Array.isArray(args.edits) ? args.edits : undefined;
  const found = listed?.map((each, index) => editIn(each, `args.edits[${index}]`)) ?? [editIn(args, "args")];
  if (found.length > 0 && found.every((each) => each !== undefined))
    return { path, edits: found.map(({ edit }) => edit), fields: found.flatMap(({ fields }) => fields) };

  const content = textAt(args, "args", CONTENT);
  const action = `${tool} ${typeof args.command === "string" ? args.command : ""}`;
  const hasMode = args.mode !== undefined && args.mode !== "rewrite" && args.mode !== "overwrite";
  const partial = hasMode || [action, ...Object.keys(args)].some((name) => PARTIAL.test(name));
  if (!content || partial || !/write|create|save/i.test(action)) return undefined;
  return { path, content: content.text, fields: [content.field] };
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
