import { realpathSync, rmSync, writeFileSync } from "node:fs";
import { visible } from "../../base/text.ts";
import type { Role } from "../../base/token.ts";
import { stateFolder } from "../../gate/home.ts";
import type { CredentialStatus } from "../../gate/operator.ts";
import { rememberTokenFile } from "../../gate/token-files.ts";
import { operate } from "../operate.ts";
import { jsonLine, paint, print, timeLeft, writeNewFile } from "../output.ts";

interface IssueOptions {
  role: Role;
  run?: string;
  label?: string;
  expires?: number;
  out: string;
  json?: boolean;
}

export async function issue({ role, run, label, expires, out, json }: IssueOptions): Promise<void> {
  // The file comes first, so that no credential is issued whose token has nowhere to go.
  writeNewFile(out, "");
  try {
    const order = { role, run, label, lifetime: expires };
    const { token, ...credential } = await operate((operator) => operator.issueCredential(order), "make");
    rememberTokenFile(stateFolder(), realpathSync(out));
    writeFileSync(out, `${token}\n`);
    print(json ? jsonLine(credential) : `${describe(credential)}\nIts token is in ${visible(out)}, and nowhere else.`);
  } catch (error) {
    rmSync(out, { force: true });
    throw error;
  }
}

export async function list({ json }: { json?: boolean }): Promise<void> {
  const credentials = await operate(
    (operator) => operator.credentials(),
    () => [],
  );
  if (json) print(...credentials.map(jsonLine));
  else print(credentials.map(describe).join("\n") || "No credential has been issued.");
}

export async function revoke(id: string, { reason }: { reason?: string }): Promise<void> {
  await operate((operator) => operator.revokeCredential(id, reason));
  print(`Revoked credential ${id}.`);
}

function describe({ id, role, label, run, parent, state, expiresAt }: CredentialStatus): string {
  const subject = run === undefined ? role : `${role} for run ${run}${parent ? `, a child of ${parent}` : ""}`;
  const standing =
    state === "live" ? paint("green", `${timeLeft(expiresAt)} left`) : paint("red", state.replace("_", " "));
  return `${paint("bold", id)}  ${visible(label ? `${subject} (${label})` : subject)}  ${standing}`;
}
