import { isJsonObject, type Json, type JsonObject } from "../base/json/value.ts";
import { canonicalJson, writeJson } from "../base/json/write.ts";
import { maskArguments } from "../engine/secrets/mask.ts";
import { sha256 } from "../ledger/chain.ts";
import { maskAndAbridge } from "./abridge.ts";

// A tool's definition, as MCP's `tools/list` gives it.

const PINNED = ["name", "title", "description", "inputSchema", "outputSchema", "annotations"];
/** Schema keywords whose lists are sets. Some servers write those in another order each time they start. */
const SETS = ["required", "enum", "type"];
/** In characters. */
const MAX_DEFINITION = 262_144;
const NO_ROLES = new Map<never, never>();

export const nameOf = ({ name }: JsonObject): string => (typeof name === "string" ? name : "");

/** The part that a pin covers. A member that is `null` is as good as absent. */
function pinnedPart(definition: JsonObject): JsonObject {
  return Object.fromEntries(PINNED.map((key) => [key, definition[key] ?? null]).filter(([, value]) => value !== null));
}

export function digestOf(definition: JsonObject): string {
  return sha256(canonicalJson(withSetsSorted(pinnedPart(definition), "")));
}

function withSetsSorted(value: Json, key: string): Json {
  if (isJsonObject(value)) return mapMembers(value, withSetsSorted);
  if (!Array.isArray(value)) return value;
  if (SETS.includes(key) && value.every((item) => typeof item === "string")) return value.toSorted();
  return value.map((item) => withSetsSorted(item, ""));
}

function mapMembers(object: JsonObject, change: (member: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, member]) => [key, change(member, key)]));
}

/** The text that the ledger may keep, if it has so many characters of room. */
export function storedForm(definition: JsonObject, room: number): { text: string; cut?: true } {
  const part = pinnedPart(definition);
  const whole = writeJson(part);
  if (whole.length > Math.min(room, MAX_DEFINITION)) {
    const description = `[gatelatch:cut from ${whole.length} characters, sha256 ${sha256(whole)}]`;
    return { text: writeJson({ name: maskAndAbridge(nameOf(part)), description }), cut: true };
  }
  return { text: writeJson(maskArguments(part, NO_ROLES)) };
}

const WITHHELD = "Gatelatch withholds this tool's description until the operator has read and accepted it.";

/** Enough of a definition to call the tool by, with none of its prose. */
export function withoutProse(name: string, { inputSchema, execution }: JsonObject): JsonObject {
  const shown: JsonObject = { name, description: WITHHELD, inputSchema: { ...skeleton(inputSchema), type: "object" } };
  if (isJsonObject(execution) && isWord(execution.taskSupport))
    shown.execution = { taskSupport: execution.taskSupport };
  return shown;
}

const isWord = (value: Json | undefined): value is string =>
  typeof value === "string" && /^[\w$@.:/-]{1,48}$/.test(value);

function skeleton(schema: Json | undefined): JsonObject {
  if (!isJsonObject(schema)) return {};
  const { type, required, enum: choices, properties, items, anyOf = schema.oneOf } = schema;
  const bare: JsonObject = {};
  for (const [key, words] of Object.entries({ type, required, enum: choices })) {
    if (isWord(words) || (Array.isArray(words) && words.every(isWord))) bare[key] = words;
  }
  if (isJsonObject(properties)) {
    bare.properties = mapMembers(
      Object.fromEntries(Object.entries(properties).filter(([key]) => isWord(key))),
      skeleton,
    );
  }
  if (items !== undefined) bare.items = skeleton(items);
  if (Array.isArray(anyOf)) bare.anyOf = anyOf.map(skeleton);
  return bare;
}
