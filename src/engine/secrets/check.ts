import type { Check } from "../check.ts";
import { findSecrets } from "./scan.ts";

export const checkSecrets: Check = (subject) => {
  const { value: action, rule } = subject.tool.secrets;
  for (const field of subject.fields) {
    const [secret] = typeof field.value === "string" ? findSecrets(field.value) : [];
    if (!secret) continue;
    subject.holdsSecret = true;
    if (action === "off" || field.role === "secret") continue;
    const message = `This holds a secret (${secret.detector}). Remove it.`;
    subject.findings.push({ action, code: "inline_secret", field: field.path, message, rule });
  }
  return undefined;
};
