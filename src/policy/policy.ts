import type { Verdict } from "../base/decision.ts";
import type { Labelled } from "../base/labels.ts";
import type { ArgumentList } from "./arguments.ts";
import type { Condition, Spend } from "./conditions.ts";
import type { MilestoneData, Placed, PolicyData, Role, SecretAction } from "./data.ts";
import type { Handling } from "./handling.ts";
import type { NetworkRules } from "./network.ts";
import type { PathRules } from "./paths.ts";
import type { ShellRules } from "./shell.ts";

/** Everything that a policy says about one tool, drawn from all the entries that match it. */
export interface ToolRule {
  action: Placed<Verdict>;
  /** The entry whose action applies; absent when it is the policy's `default`. */
  pattern: string | undefined;
  /** That entry names this very tool, and is not a pattern. */
  isNamed: boolean;
  readonly: boolean;
  /** Absent when the policy does not say. */
  recursive: boolean | undefined;
  secrets: Placed<SecretAction>;
  /** The detectors that do not follow `secrets`. */
  detectors: ReadonlyMap<string, Placed<SecretAction>>;
  scheme: "https" | "http" | undefined;
  loopback: Placed<"ask" | "deny"> | undefined;
  /** Roles from `roles` and `args`, by name or dotted path with no indexes: `path`, `files.path`. */
  roles: ReadonlyMap<string, Role>;
  /** Each list must hold. */
  args: readonly ArgumentList[];
  rules: readonly Condition[];
  spend: readonly Spend[];
  /** Each label once. */
  labels: readonly Labelled[];
  after: readonly MilestoneData[];
  /** What a successful call reaches, of the milestones that some `after` names. */
  milestones: readonly string[];
  handling: Handling;
}

/** A policy that is ready to judge calls. */
export interface Policy {
  data: PolicyData;
  /** Where the first `SERVER/NAME` entry stands, if there is one. */
  namesServers: string | undefined;
  paths: PathRules;
  network: NetworkRules;
  shell: ShellRules;
  toolRule(server: string | undefined, tool: string): ToolRule;
  /** The rule for a protocol's own reads: allowed and read-only, with the general checks. */
  builtInRule: ToolRule;
}
