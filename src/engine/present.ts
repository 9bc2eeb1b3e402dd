import type { Code, Finding } from "../base/decision.ts";
import { shorten } from "../base/text.ts";
import type { Subject } from "./check.ts";
import { maskedValues, maskText } from "./secrets/mask.ts";

const MAX_FINDINGS = 200;
const MAX_TEXT = 2000;
/** A shorter value's few letters can stand anywhere by chance, so it is scrubbed only as a word of quoted text. */
const MIN_SCRUBBED = 6;
const MASK = "[gatelatch:masked]";
const ENFORCED_WHILE_OBSERVING: readonly Code[] = ["gate_protected", "bad_request"];

/** Makes the checks' findings fit to store and show: bounded, free of secrets, and marked in observe mode. */
export function presentFindings({ findings, policy, call, tool, holdsSecret }: Subject): Finding[] {
  if (policy.data.mode === "observe") {
    for (const finding of findings) finding.observed = !ENFORCED_WHILE_OBSERVING.includes(finding.code);
  }
  const secrets = holdsSecret ? [...new Set(maskedValues(call.args, tool.roles))] : [];
  const scrubbed = secrets.filter(({ length }) => length >= MIN_SCRUBBED).slice(0, MAX_FINDINGS);
  const words = wordsPattern(secrets.filter(({ length }) => length > 0 && length < MIN_SCRUBBED));
  // A host's name is shown in lower case.
  const scrub = (text: string, secret: string) =>
    secret.length > text.length ? text : text.replaceAll(secret, MASK).replaceAll(secret.toLowerCase(), MASK);
  const clean = (text: string) => {
    const long = scrubbed.reduce(scrub, maskText(text));
    const masked = words ? long.replace(/`[^`]*`/g, (quoted) => quoted.replace(words, MASK)) : long;
    return shorten(masked, MAX_TEXT);
  };
  const isClean = (scope: string) => clean(scope) === scope && !(words && scope.search(words) >= 0);
  return bounded(findings).map((finding) => ({
    ...finding,
    field: clean(finding.field),
    message: clean(finding.message),
    // A scope is stored and shown, and must say exactly what a grant covers.
    scope: finding.scope && isClean(finding.scope) ? finding.scope : undefined,
  }));
}

/** Finds each of the values as a word of its own, or glued to an option as in `-p1234`. */
function wordsPattern(values: string[]): RegExp | undefined {
  if (values.length === 0) return undefined;
  const choices = values.slice(0, MAX_FINDINGS).map((value) => value.replace(/\W/g, "\\$&"));
  return new RegExp(`(?:(?<![a-z\\d])|(?<=-[a-z]))(?:${choices.join("|")})(?![a-z\\d])`, "gi");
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
