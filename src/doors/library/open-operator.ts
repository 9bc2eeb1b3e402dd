import { badUsage } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { connectOperator } from "../../gate/connect.ts";
import type { Matching, Reconciliation, Scope, UnknownOutcomes } from "../../gate/effects/shapes.ts";
import type { Operator as Acts } from "../../gate/operator.ts";
import { isAbsentOrText } from "./calls.ts";
import { assertKnownOptions } from "./options.ts";
import { snapshot } from "./snapshot.ts";

export interface OperatorOptions {
  /** The state folder. The default is the one that the `gatelatch` command uses. */
  home?: string | undefined;
}

export interface Operator extends Acts, AsyncDisposable {
  /** The allowed calls of which nobody has said how they ended. */
  unknownOutcomes(scope?: Scope): Promise<UnknownOutcomes>;
  /** Compares what an outside system says it did with what the gate admitted. */
  reconcile(effects: readonly object[], matching?: Matching): Promise<Reconciliation>;
  close(): Promise<void>;
}

/** Approves, pauses, kills and reads records. Keep it away from code that the agent steers. */
export async function openOperator(options: OperatorOptions = {}): Promise<Operator> {
  assertKnownOptions("openOperator", options, ["home"]);
  if (!isAbsentOrText(options.home)) throw badUsage("`home` is empty or is not text. Correct it, or leave it out.");
  const { operator, close } = await connectOperator(options.home);
  return Object.assign(operator, {
    async unknownOutcomes(scope: Scope = {}) {
      return (await import("../../gate/effects/unknown.ts")).unknownOutcomes(operator, scope);
    },
    async reconcile(effects: readonly object[], matching?: Matching) {
      const rows = effects.map((effect, index) => snapshot(effect, `effects[${index}]`).json as JsonObject);
      return (await import("../../gate/effects/reconcile.ts")).reconcile(operator, rows, matching);
    },
    close,
    [Symbol.asyncDispose]: close,
  });
}
