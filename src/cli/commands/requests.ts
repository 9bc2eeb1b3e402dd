import { isWithin, leavesOf } from "../../base/json/leaves.ts";
import type { Json } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { visible } from "../../base/text.ts";
import type { PendingRequest } from "../../gate/operator.ts";
import { operate } from "../operate.ts";
import { jsonLine, paint, print, timeLeft, toolLabel, violationLine } from "../output.ts";

export async function pending({ run, json }: { run?: string; json?: boolean }): Promise<void> {
  const requests = await operate((operator) => operator.pending(run));
  if (json) print(...requests.map(jsonLine));
  else print(requests.map(describeRequest).join("\n\n") || "Nothing is waiting.");
}

export function describeRequest(request: PendingRequest): string {
  const { id, grantable, expiresAt } = request;
  const [heading, ...details] = describeCall(request);
  const grant = grantable ? `   gatelatch approve ${id} --for 15m` : "";
  return [
    `${heading}, ${timeLeft(expiresAt)} left`,
    ...details,
    paint("dim", `  gatelatch approve ${id}${grant}   gatelatch reject ${id} --reason "..."`),
  ].join("\n");
}

/** The lines that say who asks for what, and why it needs a person. */
export function describeCall(request: PendingRequest): string[] {
  const { id, run, args, cwd, context, violations } = request;
  const asked = (path: string) => violations.some(({ field }) => isWithin(path, field));
  const leaves = [...leavesOf(args, "args"), ...(context === undefined ? [] : leavesOf(context, "context"))];
  if (cwd !== undefined) leaves.push(["cwd", cwd]);
  const ordered = [...leaves.filter(([path]) => asked(path)), ...leaves.filter(([path]) => !asked(path))];
  return [
    `${paint("bold", id)}  ${paint("bold", toolLabel(request))}  run ${visible(run)}`,
    ...violations.map((violation) => `  ${violationLine(violation)}`),
    ...ordered.flatMap(([path, value]) => `  ${paint("cyan", visible(path))}: ${describeValue(value)}`.split("\n")),
  ];
}

/** Text of several lines stands behind a bar, so that none of it can pass for another field or request. */
function describeValue(value: Json): string {
  if (typeof value !== "string" || !value.includes("\n")) return visible(writeJson(value));
  const lines = value.split("\n");
  return [
    paint("dim", `${lines.length} lines`),
    ...lines.map((line) => `    ${paint("dim", "|")} ${visible(line)}`),
  ].join("\n");
}

export async function approve(id: string, options: { for?: number; fingerprint?: string }): Promise<void> {
  const approved = await operate((operator) =>
    operator.approve(id, { duration: options.for, fingerprint: options.fingerprint }),
  );
  const [tool, left] = [toolLabel(approved), timeLeft(approved.expiresAt)];
  if (options.for) print(`Granted ${tool} for ${left}. \`gatelatch revoke ${id}\` ends that early.`);
  else
    print(
      `Approved one call of ${tool}. If the agent has stopped waiting, it has ${left} to send the same call again.`,
    );
}

export async function reject(id: string, { reason }: { reason?: string }): Promise<void> {
  await operate((operator) => operator.reject(id, reason));
  print(`Rejected ${id}.`);
}

export async function revoke(id: string): Promise<void> {
  const was = await operate((operator) => operator.revoke(id));
  const what =
    was === "grant" ? "grant" : was === "approved" ? "approval" : was === "rejected" ? "rejection" : "request";
  print(`Revoked the ${what} ${id}. Such a call will ask again.`);
}
