import type { ServerResponse } from "node:http";
import { type Code, decide, denial } from "../../base/decision.ts";
import { type ErrorCode, GatelatchError } from "../../base/errors.ts";
import { fitToShow } from "../../gate/served/fit-to-show.ts";
import { HttpError, sendJson } from "../http/reply.ts";

export const FAILURES = {
  bad_usage: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  refused: 409,
  store_unavailable: 503,
  policy_invalid: 503,
} as const satisfies Record<ErrorCode, number>;

export type Failure = HttpError | GatelatchError;

const AS_VIOLATION: Partial<Record<ErrorCode, Code>> = {
  unauthenticated: "purpose_exceeded",
  forbidden: "purpose_exceeded",
  store_unavailable: "store_unavailable",
  policy_invalid: "policy_invalid",
};

export function isFailure(error: unknown): error is Failure {
  return error instanceof HttpError || error instanceof GatelatchError;
}

function codeOf({ status }: HttpError): ErrorCode {
  const named = (Object.keys(FAILURES) as ErrorCode[]).find((code) => FAILURES[code] === status);
  return named ?? (status < 500 ? "bad_usage" : "store_unavailable");
}

/** With `asDenial`, a caller that looks only at `verdict` still reads a denial. */
export function sendFailure(response: ServerResponse, failure: Failure, asDenial = false): void {
  const isHttp = failure instanceof HttpError;
  const code = isHttp ? codeOf(failure) : failure.code;
  const message = fitToShow(failure.message);
  const violation = AS_VIOLATION[code];
  const decision = asDenial && decide([denial(violation ?? "bad_request", violation ? "run" : "tool", message)]);
  const body = JSON.stringify({ ...decision, error: { code, message } });
  const challenge = code === "unauthenticated" ? { "www-authenticate": 'Bearer realm="gatelatch"' } : undefined;
  sendJson(response, isHttp ? failure.status : FAILURES[code], body, isHttp ? failure.headers : challenge);
}
