import type { Field } from "../fields.ts";
import { credentialName } from "./credentials.ts";
import type { Proof } from "./facts.ts";
import { type FieldName, fieldName, hasExtension, toolName } from "./names.ts";
import { isFileUrl, unwrapped } from "./readings.ts";

/** That a value is a path, or what the disk must show before it counts as one. Undefined if it is none. */
export type Sign = "sure" | Proof | undefined;

/** The longest path that any system opens. */
export const MAX_PATH = 32_767;
/** Without a name or a role that says so, only the start of longer text is looked at. */
const MAX_BY_SHAPE = 4096;

const URL_START = /^\s*(?:[a-z][a-z\d+.-]{1,30}:\/\/|(?:data|about|blob|mailto|urn):)/i;
const CLIMB = /(?:^|[/\\])\.\.(?:[/\\]|$)/;
const EXPLICIT = /^(?:(?:\.\.?|~[a-z_][\w.-]*|~|\$HOME|\$\{HOME\}|%USERPROFILE%|[A-Za-z]:)[/\\]|\\\\[^\\\s]+\\)/;
const SYSTEM_FOLDER = /^\/+(?:etc|root|proc|sys|usr|var|tmp|opt|mnt|srv|boot|private|Users|Volumes|home\/[^/]+)\//;
const API_ROUTE = /^\/(?:api|rest|graphql|v\d+(?:\.\d+)?(?:alpha\d*|beta\d*)?)(?:[/?]|$)/;
const HTTP_METHOD = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i;
const DIRECTION = /^(?:(?:a|de)sc(?:ending)?|ltr|rtl)$/i;
const DOTFILE = /(?:^|[/\\])\.[a-z]/i;
/** Text whose first word has no dot or slash is no path. Such a test reads one word, however long the text. */
const MARKED_START = /^\s*[^\s./\\]*[./\\]/;
const PADDED_START = /^\/{3}|^\/\S*\/\.\.?\//;

/** What a string field's name and shape say, when the policy gives it no role. */
export function signOf(field: Field, text: string, name: FieldName, tool: string): Sign {
  const holds = name.holds === "unknown" ? holdsInContext(field, name, tool) : name.holds;
  if (holds === "content" || text === "") return undefined;
  if (holds === "path") return signUnderPathName(field, text, tool);
  if (holds === "maybe") return toolName(tool).usesFiles ? signUnderPathName(field, text, tool) : likelySign(text);
  return shapeSign(text, holds === "route");
}

/** What an object's key says, as in `{ files: { "src/a.ts": "…" } }`. */
export function signOfKey({ name, parent }: Field): Sign {
  const listsPaths =
    parent !== undefined && (parent.role?.endsWith("-path") ?? fieldName(parent.name).holds === "path");
  return listsPaths && !URL_START.test(name) ? "sure" : shapeSign(name, false);
}

function holdsInContext(field: Field, name: FieldName, tool: string): FieldName["holds"] {
  if (name.part !== undefined && /^(?:from|to|(?:old|new)_?name)$/i.test(field.name)) {
    return toolName(tool).transfersFiles ? "path" : "unknown";
  }
  if (field.parent === undefined || fieldName(field.parent.name).holds !== "path") return "unknown";
  if (name.isPath) return "content";
  return field.name === "name" ? "path" : "unknown";
}

function signUnderPathName(field: Field, text: string, tool: string): Sign {
  if (text.length > MAX_PATH) return couldShrink(text) ? "sure" : undefined;
  if (isFileUrl(text) || CLIMB.test(text)) return "sure";
  if (DIRECTION.test(text) && isDirection(field, tool)) return undefined;
  if (URL_START.test(text)) return toolName(tool).usesFiles && text.includes("://") ? "start" : undefined;
  return text.startsWith("/") && isRoute(field, text, tool) ? shapeSign(text, false) : "sure";
}

/** In `sort_dir: "asc"`, `dir` is short for direction. */
function isDirection({ name }: Field, tool: string): boolean {
  const { usesFiles, takesContents } = toolName(tool);
  return /^(?:sort|order|text)[_-]?dir$/i.test(name) || (name === "dir" && !usesFiles && !takesContents);
}

/** Whether overlong text, which is most likely a file's content, could be tidied into a path that opens. */
function couldShrink(text: string): boolean {
  if (isFileUrl(text) || (/^\s*\S{0,255}[/\\]/.test(text) && CLIMB.test(text))) return true;
  return text.replace(/[\s./\\]+/g, "").length <= MAX_PATH;
}

/** An agent can add a `method` to any call, so it counts only where the tool's name does not speak of files. */
function isRoute({ holder, name }: Field, text: string, tool: string): boolean {
  const { usesFiles, takesContents, isWeb } = toolName(tool);
  if (!/^path$/i.test(name) || usesFiles) return false;
  if (isWeb) return true;
  if (takesContents || /read|write|edit|save/i.test(tool)) return false;
  if (API_ROUTE.test(text)) return true;
  return typeof holder.op === "string" || (typeof holder.method === "string" && HTTP_METHOD.test(holder.method));
}

/** For names such as `source` and `output`. */
function likelySign(value: string): Sign {
  if (value.length > MAX_BY_SHAPE) return longSign(value);
  const text = unwrapped(value);
  if (isFileUrl(text) || EXPLICIT.test(text) || /^(?:\.\.?|~)$/.test(text)) return "sure";
  if (CLIMB.test(text)) return isProse(text) && /["'`]/.test(text) ? "file" : "sure";
  if (URL_START.test(text)) return undefined;
  if (text.startsWith("/")) return isProse(text) || API_ROUTE.test(text) ? "start" : "sure";
  if (isProse(text)) return text.includes("/") ? "start" : undefined;
  if (hasExtension(text) || isCredential(text)) return "sure";
  return /[/\\]/.test(text) ? "start" : "file";
}

/** Long text is content, unless it starts as a path that has been padded out. */
function longSign(text: string): Sign {
  if (isFileUrl(text)) return "sure";
  const start = text.slice(0, MAX_BY_SHAPE);
  const startsAsPath = EXPLICIT.test(start) || SYSTEM_FOLDER.test(start) || PADDED_START.test(start);
  return startsAsPath && !/[\s+]/.test(start) ? "sure" : undefined;
}

/** For any other name. This runs on most strings of most calls, so it turns plain text away early. */
function shapeSign(value: string, expectsRoute: boolean): Sign {
  if (value.length > MAX_BY_SHAPE) return longSign(value);
  if (isFileUrl(value) && !/^file:\s/i.test(value)) return "sure";
  if (!MARKED_START.test(value) || URL_START.test(value)) return undefined;
  const text = unwrapped(value);
  const rooted = text.startsWith("/");
  const explicit = EXPLICIT.test(text);
  if (!rooted && !explicit) return relativeSign(text, expectsRoute);
  if (isProse(text) || /^\/[/*]?(?:\s|$)/.test(text)) return "file";
  if (explicit) return expectsRoute && text.startsWith(".") ? "file" : "sure";
  if (SYSTEM_FOLDER.test(text) && !expectsRoute) return "sure";
  return expectsRoute ? "file" : "start";
}

function relativeSign(text: string, expectsRoute: boolean): Sign {
  if (text === "..") return "start";
  if (/\s/.test(text)) return undefined;
  if (CLIMB.test(text)) return expectsRoute ? "file" : "sure";
  if (DOTFILE.test(text)) return isCredential(text) ? "sure" : "file";
  return hasExtension(text) ? "file" : undefined;
}

/** Several lines, or a sentence where a file's name should be. */
function isProse(text: string): boolean {
  if (text.includes("\n")) return true;
  const lastName = text.slice(Math.max(text.lastIndexOf("/"), text.lastIndexOf("\\")) + 1);
  return lastName.split(" ", 3).length > 2 && !hasExtension(text);
}

function isCredential(text: string): boolean {
  return credentialName(`/${text.replaceAll("\\", "/")}/`, true, false) !== undefined;
}
