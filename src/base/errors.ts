export type ErrorCode =
  "bad_usage" | "not_found" | "refused" | "unauthenticated" | "forbidden" | "policy_invalid" | "store_unavailable";

/** A failure that its message explains to a user. Anything else that is thrown is a bug. */
export class GatelatchError extends Error {
  override name = "GatelatchError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function badUsage(message: string): GatelatchError {
  return new GatelatchError("bad_usage", message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
