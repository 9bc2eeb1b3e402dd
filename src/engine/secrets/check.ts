import { denial } from "../../base/decision.ts";
import type { Check, Subject } from "../check.ts";
import type { Field } from "../fields.ts";
import { findSensitiveFields } from "./arguments.ts";
import { maskText } from "./mask.ts";
import { MAX_PLACES, UNSCANNED } from "./scan.ts";
import type { Sensitive } from "./secret.ts";

/** More would tell nobody anything, and each one costs the length of its field's path. */
const MAX_FIELDS = 100;

const ADVICE = {
  ask: "A person must approve sending it.",
  deny:
    "Leave it out, or refer to it by an environment variable. If the tool is meant to receive it, the policy can " +
    "give the field the role `secret`, or turn that detector off under the tool's `detectors`.",
};

/** Raises `inline_secret` for each key or value that holds a secret, and notes whether the call needs masking. */
export const checkSecrets: Check = (subject) => {
  const sensitive = findSensitiveFields(subject.fields);
  if (sensitive.length === 0) return undefined;
  subject.holdsSecret = true;
  // Unread text is masked whole. No setting lets it through, since it would be hidden from approver and record alike.
  const unread = sensitive.find(({ inKey, inValue }) => inKey.some(isUnread) || inValue.some(isUnread));
  if (unread) {
    const message = `This call has more than ${MAX_PLACES} secret-like names and values, too many to check. Split it into smaller calls.`;
    subject.findings.push(denial("argument_invalid", maskText(unread.field.path), message));
    return undefined;
  }
  const limit = subject.findings.length + MAX_FIELDS;
  for (const { field, inKey, inValue } of sensitive) {
    if (field.parent?.role !== "secret") raise(subject, field, inKey, "This field's name");
    raise(subject, field, inValue, "This field");
    if (subject.findings.length >= limit) break;
  }
  return undefined;
};

const isUnread = ({ detector }: Sensitive) => detector === UNSCANNED;

function raise({ tool, findings }: Subject, field: Field, found: readonly Sensitive[], place: string): void {
  const detectors = new Set(found.flatMap(({ blocks, detector, also = [] }) => (blocks ? [detector, ...also] : [])));
  const settingOf = (detector: string) => tool.detectors.get(detector) ?? tool.secrets;
  for (const action of ["deny", "ask"] as const) {
    const named = [...detectors].filter((detector) => settingOf(detector).value === action);
    if (named[0] === undefined) continue;
    findings.push({
      action,
      code: "inline_secret",
      field: maskText(field.path),
      message: `${place} holds what looks like a secret (${named.join(", ")}). ${ADVICE[action]}`,
      rule: settingOf(named[0]).rule,
    });
  }
}
