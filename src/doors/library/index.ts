export type { Code, Decision, Retry, Verdict, Violation } from "../../base/decision.ts";
export { GatelatchError } from "../../base/errors.ts";
export type { PinChange, ServerPins } from "../../base/pins.ts";
export type { Matching, Reconciliation, UnknownOutcomes } from "../../gate/effects/shapes.ts";
export { explain } from "../../gate/explain.ts";
export type { Incident, LogEntry, LogFilter, PendingRequest, RunStatus, Verification } from "../../gate/operator.ts";
export { openGate, type SidecarGateOptions } from "./open-gate.ts";
export { type Operator, type OperatorOptions, openOperator } from "./open-operator.ts";
export { RefusedError } from "./refused-error.ts";
export type {
  AdmitOptions,
  CallOutcome,
  Execution,
  Gate,
  GateOptions,
  Guarded,
  GuardOptions,
  Observer,
  PolicyInput,
  ToolCall,
  ToolDefinition,
  ToolOptions,
  WaitOptions,
} from "./types.ts";
