import { closest } from "../../base/suggest.ts";
import { schemaProblem } from "../arguments.ts";
import { expressionProblem } from "../conditions.ts";
import type { ArgumentData, Observer, Placed, ToolData } from "../data.ts";
import { formats } from "../token-formats.ts";
import { toolKeyProblem } from "../tool-key.ts";
import { readMilestones } from "./milestones.ts";
import type { ArgumentEntry, ObserverEntry, ToolEntry } from "./schema.ts";
import type { Spot } from "./spot.ts";
import { readDecimal, readObject, readSwitch } from "./values.ts";
import { quoted } from "./wording.ts";

export async function readTool(pattern: string, entry: Spot<ToolEntry>): Promise<ToolData> {
  entry.reportKey(toolKeyProblem(pattern));
  const tool: ToolData = {
    pattern,
    rule: entry.rule,
    action: entry.scalar ?? entry.get("action")?.scalar,
    readonly: entry.get("readonly")?.scalar,
    recursive: entry.get("recursive")?.scalar,
    secrets: readSwitch(entry.get("secrets")),
    scheme: entry.get("scheme")?.scalar,
    loopback: entry.get("loopback")?.placed,
    labels: entry
      .get("labels")
      ?.items()
      .map(({ placed }) => placed),
    after: readMilestones(entry.get("after"), "tool"),
    unmasked: entry.get("unmasked")?.items().map(readResultField),
    observe: readObserver(entry.get("observe")),
    roles: Object.fromEntries((entry.get("roles")?.members() ?? []).map(([field, role]) => [field, role.scalar])),
    rules: [],
    spend: [],
  };
  for (const [name, setting] of entry.get("detectors")?.members() ?? []) {
    setting.reportKey(detectorProblem(name));
    const action = readSwitch(setting);
    if (action) tool.detectors = { ...tool.detectors, [name]: action };
  }
  const args = entry.get("args");
  if (args) {
    const value = await Promise.all(args.members().map(([name, argument]) => readArgument(name, argument)));
    tool.args = { value, rule: args.rule };
  }
  // With an argument left out for a fault of its own, an expression that uses it would be blamed too.
  const declared = args?.node.damaged ? undefined : tool.args?.value;
  for (const rule of entry.get("rules")?.items() ?? []) {
    const when = rule.required("when");
    when.report(await expressionProblem("when", when.scalar, declared));
    const action = rule.required("action").scalar;
    tool.rules.push({ when: when.scalar, action, message: rule.get("message")?.scalar, rule: rule.rule });
  }
  for (const [budget, amount] of entry.get("spend")?.members() ?? []) {
    const { text } = amount.node;
    const isNumber = typeof amount.scalar === "number" || /^[-+]?[\d.,_]+$/.test(text);
    if (!isNumber) amount.report(await expressionProblem("amount", text, declared));
    tool.spend.push({ budget, amount: isNumber ? readDecimal(amount) : text, rule: amount.rule });
  }
  return tool;
}

function readResultField(field: Spot<string>): string {
  if (field.scalar.includes("*")) field.report("There are no wildcards here. Name each field, or set `results: off`.");
  return field.scalar;
}

function readObserver(spot: Spot<ObserverEntry> | undefined): Placed<Observer> | undefined {
  if (!spot) return undefined;
  const tool = spot.scalar ?? spot.required("tool").scalar;
  return { value: { tool, args: readObject(spot.get("args")?.members() ?? []) }, rule: spot.rule };
}

const GENERAL_DETECTORS = [
  "private-key",
  "bearer-token",
  "basic-credentials",
  "url-password",
  "url-parameter",
  "named-secret",
  "password",
];

function detectorProblem(name: string): string | undefined {
  const known = [...GENERAL_DETECTORS, ...formats().map(([detector]) => detector)];
  if (known.includes(name)) return undefined;
  const meant = closest(name, known);
  const advice = meant ? `Did you mean \`${meant}\`?` : "Use the name that the refusal gives in brackets.";
  return `There is no detector ${quoted(name)}. ${advice}`;
}

async function readArgument(name: string, entry: Spot<ArgumentEntry>): Promise<ArgumentData> {
  const keywords = entry.members().filter(([key]) => key !== "role" && key !== "optional");
  const schema = keywords.length > 0 ? readObject(keywords) : undefined;
  if (schema) entry.report(await schemaProblem(schema));
  const role = entry.scalar ?? entry.get("role")?.scalar;
  return { name, role, schema, optional: entry.get("optional")?.scalar ?? false, rule: entry.rule };
}
