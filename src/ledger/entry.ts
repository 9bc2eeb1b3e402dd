import type { ApprovalLimits, Echo, RunLimits } from "../base/call.ts";
import type { Finding } from "../base/decision.ts";
import type { RunCharge } from "./budgets.ts";
import type { Speaker } from "./conversations.ts";
import type { Bearing } from "./history.ts";
import type { PinClaim } from "./pins.ts";
import type { DecisionContent } from "./record.ts";
import type { PolicyOrigin } from "./tables.ts";

/** A call that the engine has judged, in the form in which the ledger may keep it. */
export interface Entry extends Speaker {
  run: string;
  /** Where the policies of the run's ancestors were read, nearest first. */
  inherited?: readonly (PolicyOrigin | undefined)[] | undefined;
  /** A digest that tells apart servers which have no name. */
  upstream?: string | undefined;
  /** The id of the credential that the caller showed, if it needed one. */
  credential?: string | undefined;
  /** What the record shows of the call. */
  shown: Pick<DecisionContent, "tool" | "server" | "args" | "cwd" | "context" | "rule" | "policy">;
  findings: readonly Finding[];
  charges: readonly RunCharge[];
  /** What barred the run when facts were due, so that they were not gathered. It counts even if it has since lifted. */
  barredEarlier?: Finding[] | undefined;
  /** Absent when the policy could not be read. */
  limits: { run: RunLimits; approvals: ApprovalLimits } | undefined;
  arrivedAt: number;
  /** Present when the call says that it continues an earlier one. */
  continuation?: string | undefined;
  echo?: Echo | undefined;
  /** How the tool was taken to stand against its pin. */
  pin?: PinClaim | undefined;
  /** Absent if the call has no label, and no part in an `after`. */
  bearing?: Bearing | undefined;
  /** Present if the gate read the context itself. */
  observation?: { changed?: true | undefined } | undefined;
  /** Present if the door will not report the outcome: the name under which another process may. */
  unreported?: string | undefined;
  /** Whether every policy is in observe mode. */
  readonly onlyObserves: boolean;
  /** These cost time, and most calls need none of them. The intent is the fingerprint less the context. */
  fingerprint(): string;
  intent(): string;
  argsDigest(): string;
  wholeCall(): string;
}
