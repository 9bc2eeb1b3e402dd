import { maskResult } from "../../gate/results.ts";
import type { Handling } from "../../gate/run-gate.ts";

/** A result, or what was thrown, as the policy lets a model see it. A gate that did not say how has it masked. */
export function handled<Value>(value: Value, handling: Handling | undefined): Value {
  return handling?.mask === false ? value : maskResult(value, handling?.unmasked ?? []);
}

/** The same steps, with each value changed on its way out. */
export function mapSteps(
  steps: AsyncGenerator,
  change: (value: unknown, isEnd: boolean) => unknown,
): AsyncIterable<unknown> {
  const changed = ({ done, value }: IteratorResult<unknown>) => ({ done, value: change(value, done === true) });
  const iterator = {
    next: (value: unknown) => steps.next(value).then(changed),
    throw: (error: unknown) => steps.throw(error).then(changed),
    return: (value: unknown) => steps.return(value).then(changed),
  };
  return { [Symbol.asyncIterator]: () => iterator as AsyncIterator<unknown> };
}
