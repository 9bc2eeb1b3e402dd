import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import type { Role } from "../../policy/data.ts";
import { listFields } from "../fields.ts";
import { findSecrets } from "./scan.ts";

export function maskText(text: string): string {
  return findSecrets(text).reduceRight(
    (masked, { start, end, detector }) => `${masked.slice(0, start)}[gatelatch:masked ${detector}]${masked.slice(end)}`,
    text,
  );
}

export function maskArguments(args: JsonObject, _roles: ReadonlyMap<string, Role>): JsonObject {
  return maskValue(args) as JsonObject;
}

export function maskedValues(args: JsonObject, roles: ReadonlyMap<string, Role>): string[] {
  return listFields(args, roles).flatMap(({ value }) =>
    typeof value === "string" ? findSecrets(value).map(({ start, end }) => value.slice(start, end)) : [],
  );
}

function maskValue(value: Json): Json {
  if (typeof value === "string") return maskText(value);
  if (Array.isArray(value)) return value.map(maskValue);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, maskValue(member)]));
}
