import type { Code, Finding } from "../base/decision.ts";
import type { Subject } from "./check.ts";
import { maskedValues, maskText } from "./secrets/mask.ts";

const MAX_FINDINGS = 200;
const MAX_TEXT = 2000;
/** Scrubbing shorter values would garble messages wherever their few letters happen to stand. */
const MIN_SCRUBBED = 6;
const ENFORCED_WHILE_OBSERVING: readonly Code[] = ["gate_protected", "bad_request"];

/** Makes the checks' findings fit to store and show: bounded, free of secrets, and marked in observe mode. */
export function presentFindings({ findings, policy, call, tool, holdsSecret }: Subject): Finding[] {
  if (policy.data.mode === "observe") {
    for (const finding of findings) finding.observed = !ENFORCED_WHILE_OBSERVING.includes(finding.code);
  }
  const secrets = holdsSecret ? [...new Set(maskedValues(call.args, tool.roles))] : [];
  const scrubbed = secrets.filter(({ length }) => length >= MIN_SCRUBBED).slice(0, MAX_FINDINGS);
  const clean = (text: string) => {
    const masked = scrubbed.reduce((rest, secret) => rest.replaceAll(secret, "[gatelatch:masked]"), maskText(text));
    return masked.length > MAX_TEXT ? `${masked.slice(0, MAX_TEXT).toWellFormed()}…` : masked;
  };
  return bounded(findings).map((finding) => ({
    ...finding,
    field: clean(finding.field),
    message: clean(finding.message),
    // A scope is stored and shown, and must say exactly what a grant covers.
    scope: finding.scope && clean(finding.scope) === finding.scope ? finding.scope : undefined,
  }));
}

/** Past the limit, one finding of each code stands for the rest. It has no scope, so that no grant covers them unseen. */
function bounded(findings: Finding[]): Finding[] {
  if (findings.length <= MAX_FINDINGS) return findings;
  const rest = new Map<string, { first: Finding; count: number }>();
  for (const finding of findings.slice(MAX_FINDINGS)) {
    const kind = `${finding.action} ${finding.code}`;
    const { first = finding, count = 0 } = rest.get(kind) ?? {};
    rest.set(kind, { first, count: count + 1 });
  }
  const summaries = [...rest.values()].map(({ first, count }) => ({
    ...first,
    message: count > 1 ? `${first.message} (And ${count - 1} more of this kind.)` : first.message,
    scope: undefined,
  }));
  return [...findings.slice(0, MAX_FINDINGS), ...summaries];
}
