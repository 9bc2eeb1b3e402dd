import * as v from "valibot";
import { closest } from "../../base/suggest.ts";
import type { Node, Reading } from "./spot.ts";
import { advise, BARE_TILDE, choices, quoted } from "./wording.ts";

/** The kinds of schema that a policy file's is made of, with the parts that the walk reads. */
type Schema = v.GenericSchema & { message?: string } & (
    | { type: "optional" | "nullable"; wrapped: Schema }
    | { type: "union"; options: Schema[] }
    | { type: "array"; item: Schema }
    | { type: "record"; value: Schema }
    | { type: "strict_object" | "loose_object"; entries: Record<string, Schema> }
    | { type: "picklist"; options: string[] }
    | { type: "literal"; literal: unknown }
    | { type: "string" | "number" | "boolean" }
  );
type MapSchema = Extract<Schema, { type: "record" | "strict_object" | "loose_object" }>;

/**
 * Reports everything in `node` that does not fit `schema`, and returns what does, so that later checks can still run.
 * Valibot judges the scalars. Maps are walked here, because it stops at the first unknown key, and passes over keys
 * such as `constructor`, which can be the name of a tool.
 */
export function conform(schema: v.GenericSchema, node: Node, label: string, reading: Reading): Node | undefined {
  const forms = formsOf(schema as Schema);
  const { content } = node;
  for (const form of forms) {
    if (form.type === "nullable") {
      if (content === null) return node;
    } else if (form.type === "array") {
      if (Array.isArray(content)) return conformItems(form.item, node, content, label, reading);
    } else if (isMapSchema(form)) {
      if (content instanceof Map) return conformMembers(form, node, content, label, reading);
    } else if (form.type !== "union" && v.is(form, content)) return node;
  }
  const fault = content === null ? "has no value" : `cannot be ${describe(node)}`;
  reading.report(
    node.at,
    `${label} ${fault}. ${content === null && node.text === "~" ? BARE_TILDE : adviceFor(forms, node)}`,
  );
  return undefined;
}

function isMapSchema(schema: Schema): schema is MapSchema {
  return schema.type === "record" || schema.type === "strict_object" || schema.type === "loose_object";
}

/** A schema and every alternative inside it. */
function formsOf(schema: Schema): Schema[] {
  if (schema.type === "optional") return formsOf(schema.wrapped);
  if (schema.type === "nullable") return [schema, ...formsOf(schema.wrapped)];
  if (schema.type === "union") return [schema, ...schema.options.flatMap(formsOf)];
  return [schema];
}

function conformItems(item: Schema, node: Node, items: Node[], label: string, reading: Reading): Node {
  const content = items.flatMap((each) => conform(item, each, `An item of ${label}`, reading) ?? []);
  return { ...node, content, damaged: content.length < items.length };
}

function conformMembers(
  schema: MapSchema,
  node: Node,
  members: Map<string, Node>,
  label: string,
  reading: Reading,
): Node | undefined {
  const entries = new Map(schema.type === "record" ? [] : Object.entries(schema.entries));
  const content = new Map<string, Node>();
  const misspelt = new Set<string | undefined>();
  for (const [key, member] of members) {
    const expected = schema.type === "record" ? schema.value : entries.get(key);
    if (!expected && schema.type === "strict_object") {
      const known = [...entries.keys()].filter((name) => name !== "$schema");
      misspelt.add(closest(key, known));
      const advice = /:\S/.test(key) ? "Put a space after the `:`." : advise(key, known);
      reading.report(member.keyAt ?? member.at, `Unknown key ${quoted(key)}. ${advice}`);
      continue;
    }
    const kept = expected ? conform(expected, member, quoted(key), reading) : member;
    if (kept) content.set(key, kept);
  }
  const absent = [...entries].filter(([key, { type }]) => type !== "optional" && !content.has(key));
  for (const [key, expected] of absent) {
    if (members.has(key) || misspelt.has(key)) continue;
    reading.report(node.at, `${label} needs \`${key}\`. ${adviceFor(formsOf(expected))}`);
  }
  return absent.length > 0 ? undefined : { ...node, content, damaged: content.size < members.size };
}

function describe({ content, text }: Node): string {
  if (content instanceof Map) return "a map";
  if (Array.isArray(content)) return "a list";
  return text === "" ? "empty" : quoted(text);
}

function adviceFor(forms: Schema[], node?: Node): string {
  const words = forms.flatMap((form) => (form.type === "picklist" ? form.options : []));
  const meant = node && closest(node.text, words);
  if (meant) return `Did you mean \`${meant}\`?`;
  const own = forms.find(({ message }) => message)?.message;
  if (own) return own;
  const typed = forms.find(({ type }) => type === typeof node?.content);
  const failed = typed && v.safeParse(typed, node?.content).issues?.[0].message;
  return failed ?? `Use ${[...new Set(forms.flatMap(expectation))].join(", or ")}.`;
}

function expectation(form: Schema): string | [] {
  switch (form.type) {
    case "picklist":
      return choices(form.options);
    case "strict_object":
      return `a map with keys such as ${choices(
        Object.keys(form.entries)
          .filter((key) => key !== "$schema")
          .slice(0, 3),
      )}`;
    case "record":
    case "loose_object":
      return "a map of `name: value` entries";
    case "array":
      return "a list";
    case "string":
      return "text (in quotes, if it looks like a number)";
    case "number":
      return "a number";
    case "boolean":
      return "`true` or `false`, without quotes";
    default:
      return [];
  }
}
