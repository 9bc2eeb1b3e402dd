import type { PendingRequest } from "../../gate/operator.ts";
import { operate } from "../operate.ts";
import { jsonLine, paint, print, timeLeft, toolLabel } from "../output.ts";
import { linesOf } from "../request-lines.ts";

export async function pending({ run, json }: { run?: string; json?: boolean }): Promise<void> {
  const requests = await operate((operator) => operator.pending(run), run === undefined ? () => [] : undefined);
  if (json) print(...requests.map(jsonLine));
  else print(requests.map(describeRequest).join("\n\n") || "Nothing is waiting.");
}

function describeRequest(request: PendingRequest): string {
  const { id, grantable, expiresAt } = request;
  const [heading, ...details] = linesOf(request);
  const grant = grantable ? `   gatelatch approve ${id} --for 15m` : "";
  return [
    `${heading}, ${timeLeft(expiresAt)} left`,
    ...details,
    paint("dim", `  gatelatch approve ${id}${grant}   gatelatch reject ${id} --reason "..."`),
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
