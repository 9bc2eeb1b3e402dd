// What a proxy or a supervisor tells its user, on stderr.
import type { Decision } from "../../base/decision.ts";
import { visible } from "../../base/text.ts";
import type { Exit } from "../process/tree.ts";

export function warn(message: string): void {
  console.error(`gatelatch: ${visible(message)}`);
}

export function warnOfHold(tool: string, { request }: Decision): void {
  warn(`\`${tool}\` is waiting for a person (request ${request}). See \`gatelatch pending\`.`);
}

export function warnOfStop(decision: Decision): void {
  warn(describeStop(decision));
}

export function describeStop({ violations }: Decision): string {
  return violations[0]?.message ?? "The run was stopped.";
}

export function describeExit(exit: Exit | undefined): string {
  if (exit?.error) return exit.error.message;
  return `The server has exited${exit ? ` (${exit.signal ?? `code ${exit.code}`})` : ""}.`;
}
