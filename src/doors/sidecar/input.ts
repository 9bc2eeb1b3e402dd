import * as v from "valibot";
import { JsonError, parseJson } from "../../base/json/parse.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import { HttpError } from "../http/reply.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** An empty body stands for `{}`. The content type is not consulted, since `curl -d` calls everything a form. */
export function fromBody(body: Buffer): Json {
  let value: Json;
  try {
    value = body.length === 0 ? {} : parseJson(utf8.decode(body));
  } catch (error) {
    const why = error instanceof JsonError ? error.message : "it is not UTF-8";
    throw new HttpError(400, `The body cannot be read: ${why}.`);
  }
  if (!isJsonObject(value)) throw new HttpError(400, "The body is not a JSON object.");
  return value;
}

export function fromQuery(query: string): Json {
  const parameters = [...new URLSearchParams(query)];
  const value = Object.fromEntries(parameters);
  if (Object.keys(value).length < parameters.length) throw new HttpError(400, "The query has the same key twice.");
  return value;
}

export function conform<Schema extends v.GenericSchema>(schema: Schema, value: Json): v.InferOutput<Schema> {
  const { success, output, issues } = v.safeParse(schema, value, SETTINGS);
  if (success) return output;
  const [issue] = issues;
  const field = `\`${v.getDotPath(issue)}\``;
  if (issue.expected === "never") throw new HttpError(400, `${field} is not known here. Correct it, or remove it.`);
  throw new HttpError(400, issue.input === undefined ? `${field} is missing.` : `${field} must be ${issue.message}.`);
}

/** Valibot's own messages quote the value, which may be a secret. */
const SETTINGS: v.Config<v.BaseIssue<unknown>> = {
  abortEarly: true,
  message: ({ kind, type, expected }) =>
    kind === "schema"
      ? `${expected}`
      : `${type.endsWith("length") ? "of length " : ""}${expected ?? `a valid ${type}`}`,
};
