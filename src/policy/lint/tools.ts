import type { ConditionData, PolicyData, ToolData } from "../data.ts";
import type { Policy } from "../policy.ts";
import { isPresetRule } from "../presets/index.ts";
import { ToolKey } from "../tool-key.ts";
import { wildcard } from "../wildcard.ts";
import { shown, type Warning } from "./warning.ts";

/** In no key, so whatever matches a name made with it matches every name that the pattern does. */
const ANYTHING = "\0";

interface Keyed {
  entry: ToolData;
  key: ToolKey;
}

/** Entries of `tools`, rules and budgets that can have no effect. */
export async function lintTools(policy: Policy): Promise<Warning[]> {
  const { data } = policy;
  const all = data.tools.flat().map((entry): Keyed => ({ entry, key: new ToolKey(entry.pattern) }));
  const warnings = unusedBudgets(data);
  for (const layer of data.tools) {
    for (const entry of layer.filter(({ rule }) => !isPresetRule(rule))) {
      const key = new ToolKey(entry.pattern);
      const server = key.server.replaceAll("*", ANYTHING);
      const name = key.name.replaceAll("*", ANYTHING);
      const { action, pattern } = policy.toolRule(server, name);
      // A file is free to override what it extends.
      const isOwnFault = layer === data.tools[0] || layer.some(({ rule }) => rule === action.rule);
      const winner = `${shown(`${pattern}: ${action.value}`)} (${action.rule})`;
      if (entry.action !== undefined && entry.action !== action.value) {
        if (isOwnFault) warnings.push(shadowed(entry, winner, pattern === "*", action.value === "deny"));
      } else if (action.value === "deny" && (pattern !== undefined || !all.some((other) => admits(other, key)))) {
        const why = pattern === undefined ? "no entry allows such a tool" : `${winner} refuses every such call`;
        if (isOwnFault && hasConstraints(entry)) warnings.push(onDeniedTool(entry, why));
      } else if (entry.rules.length > 0) {
        const covering = all.filter((other) => other.key.fit(server, name, false)).map((other) => other.entry);
        warnings.push(...(await deadRules(entry, covering)));
      }
    }
  }
  return warnings;
}

function shadowed({ pattern, action, rule }: ToolData, winner: string, isCatchAll: boolean, denies: boolean): Warning {
  const advice = isCatchAll
    ? "Use `default` in place of `*` for the tools that are left."
    : `Narrow that entry${denies ? "" : ", name the tools exactly"}, or remove this one.`;
  const message = `${shown(`${pattern}: ${action}`)} never applies, because ${winner} wins over it. ${advice}`;
  return { code: "entry_shadowed", rule, message };
}

function onDeniedTool({ pattern, rule }: ToolData, why: string): Warning {
  const message = `The settings of ${shown(pattern)} never apply, because ${why}. Allow the tool, or remove them.`;
  return { code: "tool_denied", rule, message };
}

function hasConstraints({ action, args, rules, spend, after, observe }: ToolData): boolean {
  return action === undefined || (args ?? after ?? observe) !== undefined || rules.length + spend.length > 0;
}

/** Whether the policy can let through some tool that `key` matches. */
export function permitsSome(policy: Policy, key: ToolKey): boolean {
  const { action, pattern } = policy.toolRule(key.server.replaceAll("*", ANYTHING), key.name.replaceAll("*", ANYTHING));
  if (action.value !== "deny") return true;
  const entries = pattern === undefined ? policy.data.tools.flat() : [];
  return entries.some((entry) => admits({ entry, key: new ToolKey(entry.pattern) }, key));
}

/** Whether an entry lets through some tool that `key` matches. */
function admits({ entry, key: other }: Keyed, key: ToolKey): boolean {
  const permits = entry.action === "allow" || entry.action === "ask";
  return permits && overlap(other.server, key.server) && overlap(other.name, key.name);
}

function overlap(a: string, b: string): boolean {
  if (!a.includes("*") || !b.includes("*")) return wildcard(a)(b) || wildcard(b)(a);
  const [headA, headB] = [a.slice(0, a.indexOf("*")), b.slice(0, b.indexOf("*"))];
  const [tailA, tailB] = [a.slice(a.lastIndexOf("*") + 1), b.slice(b.lastIndexOf("*") + 1)];
  return (headA.startsWith(headB) || headB.startsWith(headA)) && (tailA.endsWith(tailB) || tailB.endsWith(tailA));
}

/** `covering` holds the entries that apply wherever this one does, itself among them. */
async function deadRules(entry: ToolData, covering: ToolData[]): Promise<Warning[]> {
  const { canHold } = await import("./conditions.ts");
  const declared = covering.flatMap(({ args }) => args?.value ?? []);
  const denials = covering.flatMap(({ rules }) => rules).filter(({ action }) => action === "deny");

  async function deadness(condition: ConditionData): Promise<[Warning["code"], string] | undefined> {
    const { when, action } = condition;
    if (!(await canHold(when, []))) return ["rule_never_true", "can never be true"];
    if (!(await canHold(when, declared))) return ["rule_never_true", "is never true of a call that `args` accepts"];
    if (action === "deny") return undefined;
    for (const denial of denials) {
      if (denial.when !== when && (await canHold(when, declared, denial.when))) continue;
      return ["rule_subsumed", `never asks, because ${shown(denial.when)} (${denial.rule}) denies every such call`];
    }
    return undefined;
  }

  const warnings: Warning[] = [];
  for (const condition of entry.rules) {
    const [code, why] = (await deadness(condition)) ?? [];
    const message = `${shown(condition.when)} ${why}. Correct it, or remove it.`;
    if (code) warnings.push({ code, rule: condition.rule, message });
  }
  return warnings;
}

function unusedBudgets({ tools, budgets }: PolicyData): Warning[] {
  const used = new Set(tools.flat().flatMap(({ spend }) => spend.map(({ budget }) => budget)));
  return Object.entries(budgets)
    .filter(([name]) => !used.has(name))
    .map(([name, { rule }]) => ({
      code: "budget_unused",
      rule,
      message: `No tool spends from ${shown(name)}, so it limits nothing. Name it in a tool's \`spend\`.`,
    }));
}
