import type { Check, Subject } from "../check.ts";
import type { Field } from "../fields.ts";
import { findSensitiveFields } from "./arguments.ts";
import { maskText } from "./mask.ts";
import type { Sensitive } from "./secret.ts";

/** More would tell nobody anything, and each one costs the length of its field's path. */
const MAX_FIELDS = 100;

/** Raises `inline_secret` for each key or value that holds a secret, and notes whether the call needs masking. */
export const checkSecrets: Check = (subject) => {
  const sensitive = findSensitiveFields(subject.fields);
  if (sensitive.length === 0) return undefined;
  subject.holdsSecret = true;
  const { value: action } = subject.tool.secrets;
  if (action === "off") return undefined;
  const limit = subject.findings.length + MAX_FIELDS;
  for (const { field, inKey, inValue } of sensitive) {
    if (field.parent?.role !== "secret") raise(subject, action, field, inKey, "This field's name");
    raise(subject, action, field, inValue, "This field");
    if (subject.findings.length >= limit) break;
  }
  return undefined;
};

function raise(
  subject: Subject,
  action: "ask" | "deny",
  field: Field,
  found: readonly Sensitive[],
  place: string,
): void {
  const detectors = new Set(found.filter(({ blocks }) => blocks).map(({ detector }) => detector));
  if (detectors.size === 0) return;
  const path = maskText(field.path);
  const advice =
    action === "ask"
      ? "A person must approve sending it."
      : "Leave it out, or refer to it by an environment variable. If the tool is meant to receive it, the policy can give the field the role `secret`.";
  subject.findings.push({
    action,
    code: "inline_secret",
    field: path,
    message: `${place} holds what looks like a secret (${[...detectors].join(", ")}). ${advice}`,
    rule: subject.tool.secrets.rule,
  });
}
