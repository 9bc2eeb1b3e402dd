import type { GatelatchError } from "../../../base/errors.ts";
import { badUsage } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/json/value.ts";
import type { Handling, Sighting } from "../../../gate/run-gate.ts";
import { isAbsentOrText } from "../calls.ts";
import { sessionOf } from "../open-gate.ts";
import { assertKnownOptions, CALL_OPTIONS } from "../options.ts";
import { type NamedDefinition, toListing } from "../pins.ts";
import { RefusedError } from "../refused-error.ts";
import type { RunOptions, Session } from "../session.ts";
import type { Gate, GuardOptions } from "../types.ts";

export type AdapterOptions = Omit<GuardOptions, "signal">;

/** Pins are kept by the name of the server that the tools come from. */
export type PinOptions = AdapterOptions & { server: string };

/** Runs a framework's tools through one gate. */
export class ToolRunner {
  protected readonly session: Session;
  protected readonly options: AdapterOptions;

  constructor(owner: string, gate: Gate, options: AdapterOptions) {
    assertKnownOptions(owner, options, CALL_OPTIONS);
    this.session = sessionOf(gate);
    this.options = options;
  }

  /** An input that is not an object, such as a tool's one string, is judged as `args.input`. */
  run<Input, Result>(
    tool: string,
    input: Input,
    body: (input: Input, signal: AbortSignal) => Result,
    options: RunOptions,
  ): Promise<Awaited<Result>> {
    const isBare = typeof input !== "object" || input === null || Array.isArray(input);
    return this.session.run(
      tool,
      (isBare ? { input } : input) as { input: Input },
      (args, { signal }) => body(isBare ? args.input : (args as Input), signal),
      this.settings(tool, options),
    );
  }

  async handling(tool: string): Promise<Handling> {
    return this.session.gate.handling(this.options.server ?? this.session.defaults.server, tool);
  }

  protected settings(_tool: string, own: RunOptions): RunOptions<object> {
    return { ...this.options, ...own } as RunOptions<object>;
  }

  /** A sub-agent's refusal that comes up through a tool is, to this run, only that tool's failure. */
  isRefusal(error: unknown): error is RefusedError {
    return error instanceof RefusedError && error.run === this.session.gate.run;
  }

  endsLoop(error: unknown): error is RefusedError {
    return this.isRefusal(error) && error.decision.retry === "never";
  }
}

/** Runs the tools of one server, as they were when it last listed them. */
export class PinnedRunner extends ToolRunner {
  private readonly digests = new Map<string, string>();

  constructor(owner: string, gate: Gate, options: PinOptions) {
    super(owner, gate, options);
    if (options.server === undefined || !isAbsentOrText(options.server)) {
      throw badUsage(
        `\`${owner}\` needs a name for the server that the tools come from, such as \`{ server: "github" }\`.`,
      );
    }
  }

  /** Holds definitions against their pins. For each, it gives what the model must see instead, if anything. */
  async sight(tools: NamedDefinition[], isComplete = true): Promise<(JsonObject | undefined)[]> {
    const listings = tools.map(toListing);
    const sightings = await this.session.gate.sight(this.options.server, listings, isComplete);
    return tools.map(({ name }, index) => {
      const { digest, shown } = sightings[index] as Sighting;
      this.digests.set(name, digest);
      // Frameworks write in a schema.
      return shown && structuredClone(shown);
    });
  }

  hasSeen(tool: string): boolean {
    return this.digests.has(tool);
  }

  protected override settings(tool: string, own: RunOptions): RunOptions<object> {
    const listed = async () => this.digests.get(tool) ?? null;
    return { ...super.settings(tool, own), server: this.options.server, listed };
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
