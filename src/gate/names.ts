import { GatelatchError } from "../base/errors.ts";
import { maskText } from "../engine/secrets/mask.ts";

export function assertNoSecret(run: string): void {
  if (maskText(run) === run) return;
  throw new GatelatchError(
    "bad_usage",
    "The run's name looks like a secret, and would be in every record. Use another.",
  );
}
