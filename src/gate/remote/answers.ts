import {
  CODES,
  type Decision,
  decide,
  denial,
  RETRIES,
  toViolation,
  VERDICTS,
  type Violation,
} from "../../base/decision.ts";
import { messageOf } from "../../base/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import type { Admission, Handling, Ruling, Sighting } from "../run-gate.ts";
import { Rebuff } from "./replies.ts";

/** The decision in an answer, if it is a whole one. */
export function decisionIn(answer: Json | undefined): Decision | undefined {
  if (!isJsonObject(answer) || !Array.isArray(answer.violations)) return undefined;
  const listed: unknown[] = answer.violations;
  if (!listed.every(isViolation)) return undefined;
  const violations = listed.map(toViolation);
  const verdict = VERDICTS.find((known) => known === answer.verdict);
  const retry = RETRIES.find((known) => known === answer.retry);
  if (verdict === "allow") return { verdict, violations };
  if (!verdict || !retry) return undefined;
  const { request } = answer;
  return verdict === "ask" && typeof request === "string"
    ? { verdict, retry, violations, request }
    : { verdict, retry, violations };
}

function isViolation(value: unknown): value is Violation {
  if (!isJsonObject(value)) return false;
  const { code, field, message, rule } = value;
  return [code, field, message, rule].every((part) => typeof part === "string") && Object.hasOwn(CODES, code as string);
}

/** An `allow` is none without its place in the records. */
export function rulingIn(decision: Decision, answer: JsonObject): Ruling | undefined {
  const admission: Admission = { decision, seq: typeof answer.seq === "number" ? answer.seq : undefined };
  if (decision.verdict === "allow") {
    if (admission.seq === undefined) return undefined;
    admission.handling = handlingIn(answer.handling);
    if (answer.awaited === true) admission.awaited = true;
  }
  return { admission, wait: Number(answer.wait) || 0 };
}

export function handlingIn(answer: Json | undefined): Handling | undefined {
  if (!isJsonObject(answer)) return undefined;
  const { mask, unmasked, observe } = answer;
  if (typeof mask !== "boolean" || !Array.isArray(unmasked)) return undefined;
  const { tool, args } = isJsonObject(observe) ? observe : ({} as JsonObject);
  return {
    mask,
    unmasked: unmasked.filter((name) => typeof name === "string"),
    observe: typeof tool === "string" && isJsonObject(args) ? { tool, args } : undefined,
  };
}

export function sightingIn(answer: Json): Sighting | [] {
  const { state, digest, shown } = isJsonObject(answer) ? answer : ({} as JsonObject);
  if ((state !== "pinned" && state !== "late" && state !== "changed") || typeof digest !== "string") return [];
  return isJsonObject(shown) ? { state, digest, shown } : { state, digest };
}

export function isShutOut(error: unknown): boolean {
  return error instanceof Rebuff && (error.status === 401 || error.status === 403);
}

/** The denial for a call that the sidecar did not decide. */
export function undecided(error: unknown): Decision {
  const message = messageOf(error);
  if (isShutOut(error)) return decide([denial("purpose_exceeded", "run", message)]);
  if (error instanceof Rebuff && (error.status === 400 || error.status === 413)) {
    return decide([denial("bad_request", "tool", message)]);
  }
  return decide([denial("store_unavailable", "run", message)]);
}
