import type { Call } from "../base/call.ts";
import { BUILT_IN, denial, type Finding } from "../base/decision.ts";
import type { Json, JsonObject } from "../base/json/value.ts";
import { canonicalJson, writeJson } from "../base/json/write.ts";
import type { Facts, Listed } from "../engine/check.ts";
import { type Inspection, inspect } from "../engine/inspect.ts";
import type { DiskFacts, DiskNeeds } from "../engine/paths/facts.ts";
import { maskArguments, maskedValues, maskText } from "../engine/secrets/mask.ts";
import { mergeCharges, type RunCharge } from "../ledger/budgets.ts";
import { sha256 } from "../ledger/chain.ts";
import { CONTEXT_CHANGED } from "../ledger/context.ts";
import type { Entry } from "../ledger/entry.ts";
import type { PinClaim } from "../ledger/pins.ts";
import { abridge, maskAndAbridge } from "./abridge.ts";
import { bearingOf, hasBearing, type Opinion } from "./bearing.ts";
import type { Resolver } from "./dns.ts";
import { stricterHandling } from "./handling.ts";
import type { GoodPolicy, LoadedPolicy } from "./live-policy.ts";
import { reachOf } from "./reach.ts";
import type { Handling, Observation } from "./run-gate.ts";

/** A policy, and the runs of a lineage that stand under it. The caller's own comes first. */
export interface Level {
  loaded: LoadedPolicy;
  runs: string[];
}

/** What a tool's pin means for its calls. */
export interface PinnedTool extends Listed {
  claim: PinClaim;
}

export interface Circumstances extends Pick<Entry, "conversation" | "connection" | "unreported"> {
  run: string;
  inherited?: Entry["inherited"];
  /** Tells apart servers that share a run and have no name. An approval for one is not for the other. */
  upstream?: string | undefined;
  credential?: string | undefined;
  arrivedAt: number;
  continuation?: string | undefined;
  echo?: Entry["echo"];
  pinned?: PinnedTool | undefined;
  observation?: Observation | undefined;
}

const NO_ROLES = new Map<never, never>();

/** One call on its way through every policy that binds its run, and then into the ledger. */
export class JudgedCall implements Entry {
  readonly run: string;
  readonly inherited: Entry["inherited"];
  readonly upstream: string | undefined;
  readonly credential: string | undefined;
  readonly arrivedAt: number;
  readonly continuation: string | undefined;
  readonly echo: Entry["echo"];
  readonly conversation: string | undefined;
  readonly connection: string | undefined;
  readonly unreported: string | undefined;
  readonly observation: Observation | undefined;
  readonly pin: PinClaim | undefined;
  readonly limits: Entry["limits"];
  readonly shown: Entry["shown"];
  readonly findings: Finding[] = [];
  readonly charges: RunCharge[] = [];
  bearing: Entry["bearing"];
  barredEarlier: Finding[] | undefined;
  callersDisk: true | undefined;
  private readonly inspections: Inspection[] = [];
  private readonly levels: (Level & { loaded: GoodPolicy })[] = [];
  private readonly call: Call;
  private readonly masked: { args: JsonObject; context: Json | undefined };
  private facts: Facts | undefined;
  private digest: string | undefined;
  private digestOfArgs: string | undefined;

  constructor(call: Call, levels: readonly Level[], circumstances: Circumstances) {
    const { run, inherited, upstream, credential, arrivedAt, continuation, echo, pinned } = circumstances;
    this.call = call;
    this.run = run;
    this.inherited = inherited;
    this.upstream = upstream;
    this.credential = credential;
    this.arrivedAt = arrivedAt;
    this.continuation = continuation;
    this.echo = echo;
    this.conversation = circumstances.conversation;
    this.connection = circumstances.connection;
    this.unreported = circumstances.unreported;
    this.observation = circumstances.observation;
    this.pin = pinned?.claim;
    let { args } = call;
    for (const level of levels) {
      if (level.loaded.error) {
        this.findings.push(brokenPolicy(level.loaded.error));
        continue;
      }
      const inspection = inspect(level.loaded.policy, call, pinned);
      if (inspection.holdsSecret) args = maskArguments(args, inspection.tool.roles);
      this.inspections.push(inspection);
      this.levels.push(level as Level & { loaded: GoodPolicy });
    }
    // Only the policy says which fields hold secrets, so without it none of them can be shown.
    const own = this.findings.length === 0 ? this.levels[0]?.loaded : undefined;
    const context = call.context === undefined ? undefined : maskArguments({ context: call.context }, NO_ROLES).context;
    this.masked = { args: own ? args : {}, context };
    this.limits = own && (levels.length === 1 ? own.policy.data : tightestLimits(this.levels));
    this.shown = {
      tool: maskAndAbridge(call.tool),
      server: call.server && maskAndAbridge(call.server),
      args: abridge(this.masked.args),
      cwd: call.cwd && maskAndAbridge(call.cwd),
      context: context && abridge(context),
      rule: own && this.inspections[0]?.tool.action.rule,
      policy: own?.hash,
    };
  }

  get needsHosts(): boolean {
    return this.inspections.some(({ needs }) => needs.hosts?.length);
  }

  get onlyObserves(): boolean {
    return allObserve(this.levels);
  }

  get handling(): Handling {
    let { handling } = (this.inspections[0] as Inspection).tool;
    for (const { tool } of this.inspections) handling = stricterHandling(handling, tool.handling);
    return handling;
  }

  /** Looks up nothing if the run's state or another policy refuses the call anyway. */
  async lookUp(resolver: Resolver): Promise<Facts["hosts"]> {
    const { inspections } = this;
    const refusedElsewhere = inspections.length > 1 && inspections.some((inspection) => inspection.refusesUnresolved());
    if (!refusedElsewhere && this.findings.length === 0 && !this.barredEarlier?.length) {
      return resolver([...new Set(inspections.flatMap(({ needs }) => needs.hosts ?? []))]);
    }
    for (const inspection of inspections) inspection.forgoLookUps();
    return undefined;
  }

  /** Finishes the judgement. The disk is read last, as close to the call's start as can be. */
  conclude(readDisk: (needs: DiskNeeds) => DiskFacts | undefined, hosts: Facts["hosts"]): void {
    let opinions: Opinion[] | undefined;
    this.raiseOwnFindings();
    for (let index = 0; index < this.levels.length; index++) {
      const { loaded, runs } = this.levels[index] as Level & { loaded: GoodPolicy };
      const inspection = this.inspections[index] as Inspection;
      const facts = { hosts, disk: inspection.needs.disk && readDisk(inspection.needs.disk) };
      this.facts ??= facts;
      const judgement = inspection.judge(facts);
      const { findings, charges } = judgement;
      if (hasBearing(judgement)) opinions = [...(opinions ?? []), { policy: loaded.policy, judgement }];
      for (const finding of findings) if (index === 0 || !this.has(finding)) this.findings.push(finding);
      for (const charge of charges) {
        for (const run of runs) this.charges.push({ ...charge, run, observed: loaded.policy.data.mode === "observe" });
      }
    }
    this.bearing =
      opinions &&
      bearingOf(
        opinions,
        this.levels.map(({ loaded }) => loaded.policy),
      );
  }

  fingerprint(): string {
    this.digest ??= this.digestWith(this.call.context);
    return this.digest;
  }

  intent(): string {
    return this.digestWith(undefined);
  }

  argsDigest(): string {
    this.digestOfArgs ??= argsDigest(this.call.args);
    return this.digestOfArgs;
  }

  wholeCall(): string {
    const { call, inspections, callersDisk } = this;
    const secrets = inspections.flatMap(({ holdsSecret, tool }) =>
      holdsSecret ? maskedValues(call.args, tool.roles) : [],
    );
    const charges = mergeCharges(this.charges).map(({ budget, amount, limit, per, run }) => ({
      budget,
      amount,
      limit,
      per,
      run,
    }));
    return writeJson({
      ...this.masked,
      cwd: call.cwd && maskText(call.cwd),
      ...reachOf(inspections[0]?.needs ?? {}, this.facts ?? {}, secrets),
      charges: charges.length > 0 ? charges : undefined,
      callersDisk,
    });
  }

  private digestWith(context: Json | undefined): string {
    const { tool, server, args, cwd, roots } = this.call;
    return sha256(canonicalJson({ run: this.run, upstream: this.upstream, server, tool, args, cwd, roots, context }));
  }

  /** What the engine cannot know: that the tool's definition or the call's context has moved. */
  private raiseOwnFindings(): void {
    const { pin, observation } = this;
    const state = pin?.standing.state;
    if (state === "changed" || state === "unlisted") {
      const pinning = this.levels.filter(({ loaded }) => loaded.policy.data.pins.value === "on");
      const rule = pinning[0]?.loaded.policy.data.pins.rule ?? BUILT_IN;
      this.raise([pinFinding(state, this.shown.tool, rule)], pinning);
    }
    if (observation?.problem !== undefined) {
      const message = `The call's context could not be read. ${maskAndAbridge(observation.problem)}`;
      this.raise([{ ...denial("context_changed", "context", message), retry: "later" }], this.levels);
    } else if (observation?.changed) this.raise(CONTEXT_CHANGED, this.levels);
  }

  private raise(findings: readonly Finding[], under: readonly { loaded: GoodPolicy }[]): void {
    const observed = allObserve(under);
    this.findings.push(...findings.map((finding) => (observed ? { ...finding, observed } : finding)));
  }

  private has({ code, field, message, observed, scope }: Finding): boolean {
    return this.findings.some(
      (other) =>
        other.code === code &&
        other.field === field &&
        other.message === message &&
        other.scope === scope &&
        !other.observed === !observed,
    );
  }
}

const allObserve = (levels: readonly { loaded: GoodPolicy }[]) =>
  levels.every(({ loaded }) => loaded.policy.data.mode === "observe");

export const argsDigest = (args: JsonObject): string => sha256(canonicalJson(args)).slice(0, 32);

function pinFinding(state: "changed" | "unlisted", tool: string, rule: string): Finding {
  if (state === "changed") {
    const message = `The server has changed \`${tool}\` since it was pinned. It is refused until the operator has read and accepted the change.`;
    return denial("tool_changed", "tool", message, rule);
  }
  const message = `The server does not list \`${tool}\` now, so it cannot be checked against its pin. A person must approve this call.`;
  return { action: "ask", code: "needs_human", field: "tool", message, rule, scope: "tool:(unlisted)" };
}

/** A child's policy can neither put off a halt nor make an approval last longer. */
function tightestLimits(levels: readonly { loaded: GoodPolicy }[]): Entry["limits"] {
  const policies = levels.map(({ loaded }) => loaded.policy.data);
  const denials = policies.flatMap(({ run }) => run.halt?.denials ?? []);
  return {
    run: { halt: denials.length > 0 ? { denials: Math.min(...denials) } : undefined },
    approvals: {
      wait: policies[0]?.approvals.wait ?? 0,
      expires: Math.min(...policies.map(({ approvals }) => approvals.expires)),
    },
  };
}

function brokenPolicy(error: Error): Finding {
  const message = maskAndAbridge(error.message);
  const place = /^(.+?:\d+):\d+: /m.exec(message)?.[1];
  return denial(
    "policy_invalid",
    "run",
    `Every call is refused until the operator mends the policy. ${message}`,
    place,
  );
}
