import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import type { Role } from "../../policy/data.ts";
import { type Field, listFields } from "../fields.ts";
import { findSensitiveFields, type SensitiveField } from "./arguments.ts";
import { withMarkers } from "./marker.ts";
import { findSensitive } from "./scan.ts";

/** The text with a marker in place of each secret. */
export function maskText(text: string): string {
  return withMarkers(text, findSensitive(text));
}

interface Survey {
  roles: ReadonlyMap<string, Role>;
  fields: readonly Field[];
  found: readonly SensitiveField[];
}

const surveys = new WeakMap<JsonObject, Survey>();

/** Keeps what the check found in a call's arguments, which never change, so that masking them needs no second search. */
export function keepSurvey(args: JsonObject, survey: Survey): void {
  surveys.set(args, survey);
}

function surveyOf(args: JsonObject, roles: ReadonlyMap<string, Role>): Survey {
  const kept = surveys.get(args);
  if (kept?.roles === roles) return kept;
  const fields = listFields(args, roles);
  return { roles, fields, found: findSensitiveFields(fields) };
}

/** A copy of the arguments that is fit to store and show. It ends where the search for secrets had to. */
export function maskArguments(args: JsonObject, roles: ReadonlyMap<string, Role>): JsonObject {
  const { fields, found } = surveyOf(args, roles);
  const sensitive = new Map(found.map((entry) => [entry.field, entry]));
  const root: JsonObject = {};
  const copies = new Map<Field | undefined, JsonObject | Json[]>([[undefined, root]]);
  let clashes = 1;
  for (const field of fields) {
    const { inKey = [], inValue = [], isCutOff } = sensitive.get(field) ?? {};
    let value = inValue.length > 0 ? withMarkers(String(field.value), inValue) : field.value;
    if (Array.isArray(value) || isJsonObject(value)) {
      value = Array.isArray(value) ? [] : {};
      copies.set(field, value);
    }
    const holder = copies.get(field.parent) as JsonObject | Json[];
    if (Array.isArray(holder)) holder.push(value);
    else {
      const masked = withMarkers(field.name, inKey);
      let key = masked;
      while (inKey.length > 0 && (Object.hasOwn(holder, key) || Object.hasOwn(field.holder, key))) {
        key = `${masked} (${++clashes})`;
      }
      // Plain assignment would take `__proto__` for the prototype.
      Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
    }
    if (isCutOff) break;
  }
  return root;
}

/** The texts that `maskArguments` removes: each once, and longest first, so that none spoils the match of another. */
export function maskedValues(args: JsonObject, roles: ReadonlyMap<string, Role>): string[] {
  const values = new Set<string>();
  for (const { field, inKey, inValue } of surveyOf(args, roles).found) {
    for (const { start, end } of inKey) values.add(field.name.slice(start, end));
    for (const { start, end } of inValue) values.add(String(field.value).slice(start, end));
  }
  return [...values].sort((a, b) => b.length - a.length);
}
