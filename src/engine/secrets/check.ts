import { denial } from "../../base/decision.ts";
import type { Check, Subject } from "../check.ts";
import type { Field } from "../fields.ts";
import { findSensitiveFields } from "./arguments.ts";
import { passesOnMarker } from "./marker.ts";
import { keepSurvey, maskText } from "./mask.ts";
import { MAX_PLACES } from "./scan.ts";
import type { Sensitive } from "./secret.ts";

/** More would tell nobody anything, and each one costs the length of its field's path. */
const MAX_FIELDS = 100;

const ADVICE = {
  ask: "A person must approve sending it.",
  deny:
    "Leave it out, or refer to it by an environment variable. If the tool is meant to receive it, the policy can " +
    "give the field the role `secret`, or turn that detector off under the tool's `detectors`.",
};

const HOLDS_MARKER =
  "This field holds a `[gatelatch:masked …]` marker. It stands for a secret that was hidden from you, and sending it " +
  "would put it in the real value's place. Change only the parts that have no marker, such as by an edit of single " +
  "lines, or refer to the secret by an environment variable, or ask your user to make the change. If you only " +
  "mean to mention it, leave the marker out.";

/** Raises `inline_secret` for each key or value that holds a secret, and notes whether the call needs masking. */
export const checkSecrets: Check = (subject) => {
  // No setting lets a marker through: it may have come from another tool, whose results are masked.
  const marked = subject.fields.find((field) => passesOnMarker(field, subject.tool.readonly));
  if (marked) subject.findings.push(denial("argument_invalid", maskText(marked.path), HOLDS_MARKER));
  const sensitive = findSensitiveFields(subject.fields);
  if (sensitive.length === 0) return undefined;
  subject.holdsSecret = true;
  keepSurvey(subject.call.args, { roles: subject.tool.roles, fields: subject.fields, found: sensitive });
  // Unread text is masked whole. No setting lets it through, since it would be hidden from approver and record alike.
  const unread = sensitive.at(-1);
  if (unread?.isCutOff) {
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
