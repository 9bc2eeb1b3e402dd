import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { type Code, type Decision, decide, denial } from "../../base/decision.ts";
import { type ErrorCode, GatelatchError } from "../../base/errors.ts";
import { maskAndAbridge } from "../../gate/abridge.ts";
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

const RETRY_SOON = { "retry-after": "1" };

const HEADERS: Partial<Record<ErrorCode, OutgoingHttpHeaders>> = {
  unauthenticated: { "www-authenticate": 'Bearer realm="gatelatch"' },
  store_unavailable: RETRY_SOON,
};

/** One object, since an overload is no time to be taking stack traces. */
export const OVERLOADED = new HttpError(
  503,
  "The gate has too much in hand, and did not look at this. Send it again in a moment.",
  RETRY_SOON,
);

export function isFailure(error: unknown): error is Failure {
  return error instanceof HttpError || error instanceof GatelatchError;
}

/** The failure behind a denial that the store could not record. */
export function storeFailureIn({ violations }: Partial<Decision> = {}): Failure | undefined {
  const [first] = violations ?? [];
  return first?.code === "store_unavailable" ? new GatelatchError(first.code, first.message) : undefined;
}

export function codeOf(failure: Failure): ErrorCode {
  if (failure instanceof GatelatchError) return failure.code;
  const { status } = failure;
  const named = (Object.keys(FAILURES) as ErrorCode[]).find((code) => FAILURES[code] === status);
  return named ?? (status < 500 ? "bad_usage" : "store_unavailable");
}

/** With `asDenial`, a caller that looks only at `verdict` still reads a denial. */
export function sendFailure(response: ServerResponse, failure: Failure, asDenial = false): void {
  const isHttp = failure instanceof HttpError;
  const code = codeOf(failure);
  const message = maskAndAbridge(failure.message);
  const violation = AS_VIOLATION[code];
  const decision = asDenial && decide([denial(violation ?? "bad_request", violation ? "run" : "tool", message)]);
  const body = JSON.stringify({ ...decision, error: { code, message } });
  sendJson(response, isHttp ? failure.status : FAILURES[code], body, isHttp ? failure.headers : HEADERS[code]);
}
