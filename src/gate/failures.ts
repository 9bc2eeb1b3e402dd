import { type Decision, decide, denial } from "../base/decision.ts";
import { GatelatchError, messageOf } from "../base/errors.ts";
import { maskAndAbridge } from "./abridge.ts";

export function isStoreFailure(error: unknown): error is GatelatchError {
  return error instanceof GatelatchError && error.code === "store_unavailable";
}

export function cannotJudge(error: unknown): string {
  return `The call could not be judged: ${maskAndAbridge(messageOf(error))}`;
}

/** The denial for when not even a record can be written. */
export function failure(error: unknown): Decision {
  if (isStoreFailure(error)) return decide([denial("store_unavailable", "run", error.message)]);
  return decide([denial("bad_request", "tool", cannotJudge(error))]);
}
