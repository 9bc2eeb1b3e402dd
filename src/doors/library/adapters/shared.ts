import type { GatelatchError } from "../../../base/errors.ts";
import { badUsage } from "../../../base/errors.ts";
import { sessionOf } from "../open-gate.ts";
import { assertKnownOptions } from "../options.ts";
import { RefusedError } from "../refused-error.ts";
import type { RunOptions, Session } from "../session.ts";
import type { Gate, GuardOptions } from "../types.ts";

export type AdapterOptions = Omit<GuardOptions, "signal">;

const ADAPTER_OPTIONS = ["server", "cwd", "context", "wait", "onHold"];

/** Runs a framework's tools through one gate. */
export class ToolRunner {
  private readonly session: Session;
  private readonly options: AdapterOptions;

  constructor(owner: string, gate: Gate, options: AdapterOptions) {
    assertKnownOptions(owner, options, ADAPTER_OPTIONS);
    this.session = sessionOf(gate);
    this.options = options;
  }

  /** An input that is not an object, such as a tool's one string, is judged as `args.input`. */
  run<Input, Result>(
    tool: string,
    input: Input,
    body: (input: Input, signal: AbortSignal) => Result,
    options: RunOptions<Awaited<Result>>,
  ): Promise<Awaited<Result>> {
    const isBare = typeof input !== "object" || input === null || Array.isArray(input);
    return this.session.run(
      tool,
      (isBare ? { input } : input) as { input: Input },
      (args, { signal }) => body(isBare ? args.input : (args as Input), signal),
      { ...this.options, ...options },
    );
  }

  /** A sub-agent's refusal that comes up through a tool is, to this run, only that tool's failure. */
  isRefusal(error: unknown): error is RefusedError {
    return error instanceof RefusedError && error.run === this.session.gate.run;
  }

  endsLoop(error: unknown): error is RefusedError {
    return this.isRefusal(error) && error.decision.retry === "never";
  }
}

export function cannotGate(tool: string, why: string): GatelatchError {
  return badUsage(`Gatelatch cannot gate \`${tool}\`: ${why}. Remove it, or add it beside the guarded tools, ungated.`);
}

/** A copy that keeps the prototype and the hidden members in which frameworks carry their own state. */
export function copyWith<Original extends object>(original: Original, changes: Partial<Original>): Original {
  const members = { ...Object.getOwnPropertyDescriptors(original), ...Object.getOwnPropertyDescriptors(changes) };
  return Object.create(Object.getPrototypeOf(original), members);
}
