import type { Call, Charge } from "../base/call.ts";
import type { Finding } from "../base/decision.ts";
import type { Labelled, Prerequisite } from "../base/labels.ts";
import type { ListedSchema } from "../policy/json-schema/listed.ts";
import type { Policy, ToolRule } from "../policy/policy.ts";
import type { Field } from "./fields.ts";
import type { DiskFacts, DiskNeeds } from "./paths/facts.ts";
import type { Trace } from "./trace.ts";

/** What must be found out before a call can be judged. Plain JSON, so that another machine can answer. */
export interface Needs {
  disk?: DiskNeeds;
  /** Names to look up. */
  hosts?: string[];
}

/** The answers to `Needs`, also plain JSON. A fact that is missing is a denial, never a pass. */
export interface Facts {
  disk?: DiskFacts;
  /** Every address of each name. A name that is absent, or has none, did not resolve. */
  hosts?: Record<string, string[]>;
}

/** What is known of a tool from its server's list. */
export interface Listed {
  /** Its pinned input schema. */
  schema?: ListedSchema | undefined;
  /** It appeared after the server's tools were pinned, and has not been accepted since. */
  late?: boolean | undefined;
}

/** One call under one policy, and what the checks have made of it so far. */
export interface Subject {
  readonly call: Call;
  readonly policy: Policy;
  readonly tool: ToolRule;
  readonly listed: Listed | undefined;
  readonly trace?: Trace | undefined;
  readonly fields: readonly Field[];
  readonly findings: Finding[];
  readonly charges: Charge[];
  readonly labels: Labelled[];
  readonly needsEarlier: Prerequisite[];
  readonly milestones: string[];
  readonly needs: Needs;
  /** Set when anything in the call must be masked before it is stored or shown. */
  holdsSecret: boolean;
}

/**
 * One kind of check. It adds what it can tell at once to the subject. If it needs facts, it says so in
 * `subject.needs` and returns the step that finishes the job.
 */
export type Check = (subject: Subject) => ((facts: Facts) => void) | undefined;
