import type { Call } from "../../base/call.ts";
import { writeJson } from "../../base/json/write.ts";
import { type Field, listFields } from "../../engine/fields.ts";
import { kindOfName } from "../../engine/network/names.ts";
import { fieldName } from "../../engine/paths/names.ts";
import type { Policy, ToolRule } from "../../policy/policy.ts";
import { CUT, type Gap, gapIn, MASKED, type PastDecision } from "../history/past-call.ts";

/** A value that the record lacks, and that the new policy would look at. */
export interface Blind {
  gap: Gap;
  field: string;
}

const topName = (field: Field): string => (field.parent ? topName(field.parent) : field.name);

/** Finds what stands in the way of judging recorded calls under one policy. */
export class Gaps {
  private readonly policy: Policy;
  /** Arguments, of any tool, whose schema says more of a string than that it is one. */
  private readonly constrained: ReadonlySet<string>;

  constructor(policy: Policy) {
    this.policy = policy;
    const declared = policy.data.tools.flat().flatMap(({ args }) => args?.value ?? []);
    const looksInside = /"(?:pattern|format|enum|const|m(?:in|ax)Length|uniqueItems|m(?:in|ax)Items)"/;
    const names = declared.filter(({ schema }) => looksInside.test(JSON.stringify(schema ?? {})));
    this.constrained = new Set(names.map(({ name }) => name));
  }

  in(call: Call, { violations }: PastDecision): Blind | undefined {
    const tool = call.builtIn ? this.policy.builtInRule : this.policy.toolRule(call.server, call.tool);
    const outer = [
      ["tool", call.tool + (call.server ?? "")],
      ["cwd", call.cwd ?? ""],
      ["context", tool.rules.length > 0 && call.context !== undefined ? writeJson(call.context) : ""],
    ] as const;
    for (const [field, text] of outer) {
      const gap = gapIn(text);
      if (gap) return { gap, field };
    }
    for (const field of listFields(call.args, tool.roles)) {
      const inName = gapIn(field.name);
      if (inName) return { gap: inName, field: field.parent?.path ?? "args" };
      const gap = typeof field.value === "string" ? gapIn(field.value) : undefined;
      if (!gap) continue;
      const heldSecret = violations.some(({ code, field: at }) => code === "inline_secret" && at === field.path);
      if (heldSecret || this.matters(field, tool)) return { gap, field: field.path };
    }
    return undefined;
  }

  private matters(field: Field, { rules, spend }: ToolRule): boolean {
    const { role, name, value } = field;
    const top = topName(field);
    const expressions = [...rules.map(({ test }) => test), ...spend.map(({ amount }) => amount)];
    const isRead = expressions.some(({ mentions }) => mentions.some(([first]) => !first || first === top));
    if (isRead || this.constrained.has(top)) return true;
    if (role === "secret") return false;
    // Whether a masked value would be refused depends on what it was.
    if ((value as string).includes(MASKED)) return true;
    // A mark by itself stands for whole items or members.
    if ((value as string).startsWith(CUT)) return true;
    if (role !== undefined) return role !== "text" && role !== "any";
    return fieldName(name).holds !== "content" || kindOfName(name) !== "content";
  }
}
