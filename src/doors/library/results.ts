import { maskResult } from "../../gate/results.ts";
import type { Handling } from "../../gate/run-gate.ts";
import type { Masking } from "./steps.ts";
import { maskStream } from "./streams.ts";

/** A result, or what was thrown, as the policy lets a model see it. A gate that did not say how has it masked. */
export function handled<Value>(value: Value, handling: Handling | undefined): Value {
  if (handling?.mask === false) return value;
  return maskResult(value, handling?.unmasked ?? [], (stream) => maskStream(stream, maskingOf(handling)));
}

export function maskingOf(handling: Handling | undefined): Masking {
  const unmasked = handling?.mask === false ? undefined : (handling?.unmasked ?? []);
  return { unmasked, mask: (value) => handled(value, handling) };
}
