import { badUsage } from "../../base/errors.ts";
import { connectOperator } from "../../gate/connect.ts";
import type { Operator as Acts } from "../../gate/operator.ts";
import { isAbsentOrText } from "./calls.ts";
import { assertKnownOptions } from "./options.ts";

export interface OperatorOptions {
  /** The state folder. The default is the one that the `gatelatch` command uses. */
  home?: string | undefined;
}

export type Operator = Acts & AsyncDisposable & { close(): Promise<void> };

/** Approves, pauses, kills and reads records. Keep it away from code that the agent steers. */
export async function openOperator(options: OperatorOptions = {}): Promise<Operator> {
  assertKnownOptions("openOperator", options, ["home"]);
  if (!isAbsentOrText(options.home)) throw badUsage("`home` is empty or is not text. Correct it, or leave it out.");
  const { operator, close } = await connectOperator(options.home);
  return Object.assign(operator, { close, [Symbol.asyncDispose]: close });
}
