import type { Call } from "../base/call.ts";
import { compareDecimals } from "../base/decimal.ts";
import { VERDICTS, type Verdict } from "../base/decision.ts";
import { LABELS, type Labelled } from "../base/labels.ts";
import type { ArgumentList } from "./arguments.ts";
import type { Condition, Spend } from "./conditions.ts";
import { type Placed, type PolicyData, type Role, SECRET_ACTIONS, type SecretAction, type ToolData } from "./data.ts";
import { milestoneId } from "./milestones.ts";
import type { ToolRule } from "./policy.ts";
import { type Claim, inOrder, prevailing } from "./precedence.ts";
import type { Fit, ToolKey } from "./tool-key.ts";

/** A compiled entry of `tools`. */
export interface Entry {
  data: ToolData;
  key: ToolKey;
  layer: number;
  /** From both `roles` and `args`. */
  roles: ReadonlyMap<string, Role>;
  args: ArgumentList | undefined;
  rules: Condition[];
  spend: Spend[];
}

export interface Match {
  entry: Entry;
  fit: Fit;
}

type Read<T> = (entry: Entry) => T | undefined;
type Compare<T> = (a: T, b: T) => number;

const byVerdict = inOrder(VERDICTS);
const byRole = inOrder<Role>([
  "secret",
  "any",
  "text",
  "host",
  "url",
  "glob",
  "read-path",
  "search-path",
  "write-path",
  "shell",
  "powershell",
]);
const byValue =
  <T>(order: readonly T[]) =>
  (a: Placed<T>, b: Placed<T>) =>
    inOrder(order)(a.value, b.value);

/** Everything that the matching entries say about one tool. */
export function combine(
  matches: readonly Match[],
  policy: PolicyData,
  name: string,
  milestones: readonly string[],
): ToolRule {
  const all = matches.map(({ entry }) => entry);
  // An entry that only nearly fits adds its constraints, and none of the settings that could loosen a check.
  const full = matches.filter(({ fit }) => fit === "full").map(({ entry }) => entry);
  function standing<T>(entries: Entry[], read: Read<T>, compare: Compare<T> = () => 0): T[] {
    const claims = entries.flatMap((entry): Claim<T>[] => {
      const { key, layer } = entry;
      const value = read(entry);
      const isFull = full.includes(entry);
      return value === undefined
        ? []
        : [{ key, layer, value, rank: isFull ? key.specificity + 1 : 0, isExact: isFull && key.isExact }];
    });
    return prevailing(claims, policy.extended, compare);
  }
  const settle = <T>(read: Read<T>, compare: Compare<T>) => standing(full, read, compare)[0];
  const roles = new Map<string, Role>();
  for (const field of new Set(full.flatMap((entry) => [...entry.roles.keys()]))) {
    const role = settle((entry) => entry.roles.get(field), byRole);
    if (role) roles.set(field, role);
  }
  const detectors = new Map<string, Placed<SecretAction>>();
  for (const name of new Set(full.flatMap(({ data }) => Object.keys(data.detectors ?? {})))) {
    const action = settle(({ data }) => data.detectors?.[name], byValue(SECRET_ACTIONS));
    if (action) detectors.set(name, action);
  }
  const budgets = new Set(all.flatMap(({ data }) => data.spend.map(({ budget }) => budget)));
  const decider = decidingEntry(matches, policy);
  const [exempt = [], ...alsoExempt] = standing(full, ({ data }) => data.unmasked);
  return {
    action: decider?.action ? { value: decider.action, rule: decider.rule } : policy.default,
    pattern: decider?.pattern,
    isNamed: full.some(({ data, key }) => data === decider && key.isExact),
    readonly: settle(({ data }) => data.readonly, inOrder([true, false])) ?? false,
    recursive: settle(({ data }) => data.recursive, inOrder([false, true])),
    secrets: settle(({ data }) => data.secrets, byValue(SECRET_ACTIONS)) ?? policy.secrets,
    detectors,
    scheme: settle(({ data }) => data.scheme, inOrder<"https" | "http">(["https", "http"])),
    loopback: settle(({ data }) => data.loopback, byValue<"ask" | "deny">(["ask", "deny"])),
    roles,
    args: all.flatMap(({ args }) => args ?? []),
    rules: all.flatMap(({ rules }) => rules),
    spend: [...budgets]
      .sort()
      .map((name) => standing(all, ({ spend }) => spend.find(({ budget }) => budget === name)).reduce(largest)),
    labels: labelsOf(all),
    // A pattern may cover the very tool that it names, which neither waits for itself nor observes itself.
    after: all.flatMap(({ data, key }) =>
      (data.after ?? []).filter((each) => key.isExact || !milestones.includes(milestoneId(each))),
    ),
    milestones,
    handling: {
      // While a policy only observes, nothing would stop the mask from being written over the real value.
      mask: policy.results.value === "mask" && policy.mode === "enforce",
      unmasked: exempt.filter((field) => alsoExempt.every((others) => others.includes(field))),
      observe: standing(all, ({ data }) => (data.observe?.value.tool === name ? undefined : data.observe))[0]?.value,
    },
  };
}

function labelsOf(entries: readonly Entry[]): Labelled[] {
  const given = entries.flatMap(({ data }) => data.labels ?? []);
  return LABELS.flatMap((label) => {
    const rule = given.find(({ value }) => value === label)?.rule;
    return rule === undefined ? [] : { label, field: "tool", rule };
  });
}

/** The entry whose action applies, or undefined if the policy's default does. */
function decidingEntry(matches: readonly Match[], policy: PolicyData): ToolData | undefined {
  type Deciding = ToolData & { action: Verdict };
  const decide = (among: readonly Match[]) => {
    const claims = among.flatMap(({ entry: { key, layer, data }, fit }): Claim<Deciding>[] => {
      const isExact = fit === "full" && key.isExact;
      return data.action ? [{ key, layer, value: data as Deciding, rank: Number(isExact), isExact }] : [];
    });
    return prevailing(claims, policy.extended, (a, b) => byVerdict(a.action, b.action))[0];
  };
  const full = matches.filter(({ fit }) => fit === "full");
  const denials = full.filter(({ entry }) => entry.data.action === "deny");
  if (denials.length > 0) return decide(denials);
  const plain = decide(full);
  const wary = decide(matches.filter(({ entry, fit }) => fit === "full" || entry.data.action !== "allow"));
  return wary && byVerdict(wary.action, plain?.action ?? policy.default.value) > 0 ? wary : plain;
}

/** Where entries tie, a call is charged the largest of their amounts, which only the call can tell. */
function largest(a: Spend, b: Spend): Spend {
  const evaluate = (call: Call) => {
    const [first, second] = [a.amount.evaluate(call), b.amount.evaluate(call)];
    if (typeof first !== "string") return first;
    return typeof second === "string" && compareDecimals(first, second) >= 0 ? first : second;
  };
  const named = a.amount.field === "tool" ? b : a;
  const mentions = [...a.amount.mentions, ...b.amount.mentions];
  return { ...named, amount: { ...named.amount, mentions, evaluate } };
}
