import type { Call } from "../../base/call.ts";
import { BUILT_IN, type Verdict, type Violation } from "../../base/decision.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import type { DecisionContent, LedgerRecord } from "../../ledger/record.ts";

export type PastDecision = LedgerRecord & DecisionContent;

/** Records, oldest first and a page at a time. Each call starts again from the first. */
export type History = () => AsyncIterable<readonly LedgerRecord[]>;

/** What a record does not hold of a value. */
export type Gap = "cut" | "masked";

export const CUT = "[gatelatch:cut ";
export const MASKED = "[gatelatch:masked ";
/** Takes the place of what a record has cut or masked. No entry of a policy is made of text that holds it. */
export const STAND_IN = "gatelatch-unknown";
const MARK = /\[gatelatch:(?:cut|masked) [^\]]{1,150}\]/g;
const PROTOCOL_READS = ["resources/read", "prompts/get"];

export function gapIn(text: string): Gap | undefined {
  return text.includes(CUT) ? "cut" : text.includes(MASKED) ? "masked" : undefined;
}

/** A tool of the same name that has no entry is objected to for that. */
export function isProtocolRead(tool: string, violations: readonly Violation[]): boolean {
  return PROTOCOL_READS.includes(tool) && violations.every(({ field }) => field !== "tool");
}

/** The call as its record shows it, marks included. */
export function callOf({ tool, server, args, cwd, context, rule, violations }: PastDecision): Call {
  const builtIn = rule === BUILT_IN && isProtocolRead(tool, violations);
  return { tool, server, args: args as JsonObject, cwd, context, builtIn };
}

/** What the policy made of the call, before observe mode or a person let it through. */
export function verdictOf({ verdict, observed, approvedBy, violations }: PastDecision): Verdict {
  const wasAsked = approvedBy !== undefined || violations.some(({ code }) => code === "rejected");
  return observed ?? (wasAsked ? "ask" : verdict);
}

/** A copy that can be judged. A call that held a mask would be refused for that alone. */
export function withStandIns(value: Json): Json {
  if (typeof value === "string") return value.includes("[gatelatch:") ? value.replace(MARK, STAND_IN) : value;
  if (Array.isArray(value)) return value.map(withStandIns);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [withStandIns(key), withStandIns(member)]));
}
