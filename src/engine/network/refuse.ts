import { type Code, denial } from "../../base/decision.ts";
import type { Subject } from "../check.ts";

/** Past this, more reasons help nobody, and a long key repeated in each one's path would cost quadratic time. */
const MAX_FINDINGS = 500;

export function refuse(subject: Subject, code: Code, field: { path: string }, message: string, rule?: string): void {
  const { findings } = subject;
  if (findings.length >= MAX_FINDINGS && findings.at(-1)?.action === "deny") return;
  findings.push(denial(code, field.path, message, rule));
}
