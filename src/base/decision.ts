export const VERDICTS = ["allow", "ask", "deny"] as const;
export type Verdict = (typeof VERDICTS)[number];

/** What would make the same call worth sending again, from the most hopeful to the least. */
export const RETRIES = ["after_approval", "later", "after_resume", "after_change", "never"] as const;
export type Retry = (typeof RETRIES)[number];

/** Every violation code, with the retry advice that it gives unless a finding says otherwise. */
export const CODES = {
  killed: "never",
  paused: "after_resume",
  lease_expired: "never",
  deadline_exceeded: "never",
  budget_exceeded: "later",
  purpose_exceeded: "never",
  tool_changed: "after_approval",
  needs_human: "after_approval",
  rejected: "after_change",
  context_changed: "after_approval",
  argument_unknown: "after_change",
  argument_invalid: "after_change",
  rule_denied: "after_change",
  rule_error: "after_change",
  inline_secret: "after_change",
  path_outside_workspace: "after_change",
  path_denied: "after_change",
  path_relative: "after_change",
  gate_protected: "after_change",
  url_not_https: "after_change",
  url_ambiguous: "after_change",
  address_not_public: "after_change",
  host_not_allowed: "after_change",
  host_unresolved: "later",
  destination_conflict: "after_change",
  command_denied: "after_change",
  command_unclear: "after_change",
  flow_blocked: "after_change",
  bad_request: "after_change",
  policy_invalid: "later",
  store_unavailable: "later",
} as const satisfies Record<string, Retry>;
export type Code = keyof typeof CODES;

export interface Violation {
  code: Code;
  /** `tool`, `run`, or a path such as `args.files[2].path`. */
  field: string;
  /** What is wrong and how to put it right. */
  message: string;
  /** `file:line` of the policy entry behind it, or `built-in`. */
  rule: string;
}

export const BUILT_IN = "built-in";

export interface Decision {
  verdict: Verdict;
  /** Absent on `allow`. */
  retry?: Retry;
  /** Empty on `allow`, except in observe mode, where it lists what enforcement would have raised. */
  violations: Violation[];
  /** The id of the request that an `ask` waits on. */
  request?: string;
}

/** A violation with what the gate needs in order to act on it. */
export interface Finding extends Violation {
  action: "ask" | "deny";
  /**
   * What a timed grant for this ask would cover, such as `tool`, `rule:args.amount > 5000` or
   * `host:localhost:3000`. It must survive edits that only move lines. Without it, no grant covers the ask.
   */
  scope?: string;
  retry?: Retry;
  /** Raised under `mode: observe`: recorded, and not acted on. */
  observed?: boolean;
}

export function denial(code: Code, field: string, message: string, rule = BUILT_IN): Finding {
  return { action: "deny", code, field, message, rule };
}

export function strictest(a: Verdict, b: Verdict): Verdict {
  return VERDICTS.indexOf(a) >= VERDICTS.indexOf(b) ? a : b;
}

export function toViolation({ code, field, message, rule }: Violation): Violation {
  return { code, field, message, rule };
}

/** The strictest finding sets the verdict, and the least hopeful one sets the retry advice. */
export function decide(findings: readonly Finding[]): Decision {
  let verdict: Verdict = "allow";
  let retry = 0;
  for (const finding of findings) {
    if (finding.observed) continue;
    verdict = strictest(verdict, finding.action);
    if (finding.action === "deny") retry = Math.max(retry, RETRIES.indexOf(finding.retry ?? CODES[finding.code]));
  }
  // Where no change to the call would help, neither would approval, and to list it would send the agent to ask for it.
  const isHopeless = RETRIES[retry] === "never" || RETRIES[retry] === "after_resume";
  const listed = isHopeless
    ? findings.filter(({ code, action }) => code !== "needs_human" || action === "deny")
    : findings;
  const violations = listed.map(toViolation);
  if (verdict === "allow") return { verdict, violations };
  if (verdict === "ask" && !violations.some(({ code }) => code === "needs_human")) {
    const { field, rule } = findings.find(({ observed }) => !observed) as Finding;
    violations.push({ code: "needs_human", field, message: "A person must approve this call.", rule });
  }
  return { verdict, retry: RETRIES[retry], violations };
}
