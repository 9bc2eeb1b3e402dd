import type { Decision } from "../../base/decision.ts";
import { GatelatchError } from "../../base/errors.ts";
import { explain } from "../../gate/explain.ts";

/** The gate refused a call, or stopped it. The message is written for the model. */
export class RefusedError extends GatelatchError {
  override name = "RefusedError";
  readonly decision: Decision;
  /** The name of the run that was refused. */
  readonly run: string;

  constructor(decision: Decision, run: string, options?: ErrorOptions) {
    super("refused", explain(decision), options);
    this.decision = decision;
    this.run = run;
  }
}
