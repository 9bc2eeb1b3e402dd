import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import { closest } from "../../base/suggest.ts";
import type { ToolData } from "../data.ts";
import { keysOfPath } from "../dotted-path.ts";
import type { Policy } from "../policy.ts";
import { isPresetRule } from "../presets/index.ts";
import { ToolKey } from "../tool-key.ts";
import { wildcard } from "../wildcard.ts";
import { shown, type Warning } from "./warning.ts";

type Listed = JsonObject & { name: string };

/** Entries and fields that a server's list of tools does not bear out. Other servers' entries are passed over. */
export function lintAgainstList(policy: Policy, server: string | undefined, tools: readonly Listed[]): Warning[] {
  const names = tools.map(({ name }) => name);
  return policy.data.tools.flat().flatMap((entry): Warning[] => {
    const key = new ToolKey(entry.pattern);
    if (isPresetRule(entry.rule) || !wildcard(key.server)(server ?? "")) return [];
    const matched = tools.filter(({ name }) => key.fit(server, name, entry.action === "deny"));
    if (matched.length > 0) return [...lintFields(policy, server, entry, matched), ...lintObserver(entry, names)];
    const message = `${shown(entry.pattern)} matches none of this server's tools. ${advice(key.name.replaceAll("*", ""), names)}`;
    return [{ code: "tool_unlisted", rule: entry.rule, message }];
  });
}

function lintObserver({ observe }: ToolData, names: string[]): Warning[] {
  if (!observe || names.includes(observe.value.tool)) return [];
  const message = `This server has no tool ${shown(observe.value.tool)} to observe with. ${advice(observe.value.tool, names)}`;
  return [{ code: "tool_unlisted", rule: observe.rule, message }];
}

function advice(word: string, words: Iterable<string>): string {
  const meant = closest(word, words);
  return meant === undefined ? "Correct it, or remove it." : `Did you mean ${shown(meant)}?`;
}

function lintFields(policy: Policy, server: string | undefined, entry: ToolData, tools: Listed[]): Warning[] {
  const schemas = tools.map(({ inputSchema }) => (isJsonObject(inputSchema) ? inputSchema : {}));
  if (!schemas.every(listsEveryField)) return [];
  const offered = new Set(schemas.flatMap(({ properties }) => Object.keys(properties as JsonObject)));
  const warnings = [...fieldsNamed(policy, server, entry, tools[0] as Listed)]
    .filter(([field]) => !offered.has(field))
    .map(([field, rule]): Warning => {
      const message = `This server gives ${shown(entry.pattern)} no argument ${shown(field)}. ${advice(field, offered)}`;
      return { code: "field_unlisted", rule, message };
    });
  const { args } = entry;
  if (!args) return warnings;
  for (const field of new Set(schemas.flatMap(({ required }) => (Array.isArray(required) ? required : [])))) {
    if (typeof field !== "string" || args.value.some(({ name }) => name === field)) continue;
    const message = `This server requires ${shown(field)}, which the \`args\` of ${shown(entry.pattern)} refuse. Add it there.`;
    warnings.push({ code: "field_missing", rule: args.rule, message });
  }
  return warnings;
}

function listsEveryField(schema: JsonObject): boolean {
  const others = ["additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "$ref"];
  return isJsonObject(schema.properties) && !others.some((keyword) => schema[keyword]);
}

/** Each top-level argument that an entry names, and where. */
function fieldsNamed(policy: Policy, server: string | undefined, entry: ToolData, tool: Listed): Map<string, string> {
  const { rules, spend } = policy.toolRule(server, tool.name);
  const own = new Set([...entry.rules, ...entry.spend].map(({ rule }) => rule));
  const expressions = [
    ...rules.map(({ test, rule }) => ({ mentions: test.mentions, rule })),
    ...spend.map(({ amount, rule }) => ({ mentions: amount.mentions, rule })),
  ].filter(({ rule }) => own.has(rule));
  const named = new Map<string, string>();
  for (const { mentions, rule } of expressions) {
    for (const [field] of mentions) if (typeof field === "string") named.set(field, rule);
  }
  for (const path of Object.keys(entry.roles)) named.set(keysOfPath(path)[0] as string, entry.rule);
  for (const { name, rule } of entry.args?.value ?? []) named.set(name, rule);
  return named;
}
