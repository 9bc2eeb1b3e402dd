import { GatelatchError } from "../base/errors.ts";
import type { JsonObject } from "../base/json/value.ts";
import { writeJson } from "../base/json/write.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { sha256 } from "../ledger/chain.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";

// A policy that a program gives as an object has no file, so the ledger keeps its text for descendants in other
// processes. One that holds a secret stays in the memory of the process that was given it.

type Given = Extract<PolicyOrigin, { text: string }>;

const withheldTexts = new Map<string, string>();

export function originOfObject(policy: JsonObject, folder: string): Given {
  const text = writeJson(policy);
  if (!holdsSecret(policy)) return { text, folder };
  const withheld = sha256(text);
  withheldTexts.set(withheld, text);
  return { text: "", folder, withheld };
}

export function sourceOf({ text, folder, withheld }: Given): { name: string; text: string; folder: string } {
  const whole = withheld === undefined ? text : withheldTexts.get(withheld);
  if (whole !== undefined) return { name: "policy", text: whole, folder };
  throw new GatelatchError(
    "policy_invalid",
    "Another process was given this policy as an object, and did not store it because it holds a secret. " +
      "Take the secret out, or give that process the policy as a file.",
  );
}

/** Each key and text is read by itself, since what a policy has beside a name such as `password` is a role or an action. */
export function holdsSecret(value: unknown): boolean {
  if (typeof value === "string") return maskText(value) !== value;
  if (Array.isArray(value)) return value.some(holdsSecret);
  return typeof value === "object" && value !== null && Object.entries(value).some(holdsSecret);
}
