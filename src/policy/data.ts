import type { ApprovalLimits, Call, Period, RunLimits } from "../base/call.ts";
import type { Code, Verdict } from "../base/decision.ts";
import type { JsonObject } from "../base/json/value.ts";
import type { Label } from "../base/labels.ts";
import type { NotifyData } from "./notify.ts";

export const ROLES = [
  "text",
  "read-path",
  "write-path",
  "search-path",
  "glob",
  "url",
  "host",
  "shell",
  "powershell",
  "secret",
  "any",
] as const;
export type Role = (typeof ROLES)[number];

/** From the loosest to the strictest. */
export const SECRET_ACTIONS = ["off", "ask", "deny"] as const;
export type SecretAction = (typeof SECRET_ACTIONS)[number];

/** From the loosest to the strictest. */
export const FLOW_ACTIONS = ["off", "ask", "deny"] as const;
export type FlowAction = (typeof FLOW_ACTIONS)[number];

/** The text of one policy file. */
export interface PolicySource {
  text: string;
  /** As rules and errors show it: `gatelatch.yaml`. */
  name: string;
  /** The absolute folder at which its relative entries start. */
  folder: string;
  /** Absolute, if it is a file. */
  path?: string;
}

/** A setting and where it was written, as `gatelatch.yaml:24`. */
export interface Placed<T> {
  value: T;
  rule: string;
}

/** A `paths` entry as typed, with the absolute folder of the file that holds it. */
export interface PathEntry extends Placed<string> {
  folder: string;
}

/** An item of an `after`: a tool's key or a command, as typed. */
export interface MilestoneData extends PathEntry {
  kind: "tool" | "shell";
}

/** A read-only tool of the same server, whose result is the context of a call. */
export interface Observer {
  tool: string;
  args: JsonObject;
}

export interface PathsData {
  /** Whether any file has `read` or `write`, even an empty list. If not, there are no roots. */
  rooted: boolean;
  /** Where the section stands, for a path that no entry covers. */
  rule: string;
  read: PathEntry[];
  write: PathEntry[];
  deny: PathEntry[];
  /** Writing to these asks. */
  ask: PathEntry[];
  /** Reading these takes in `private` or `untrusted` material, and writing them is `outbound`. */
  labels: Record<Label, PathEntry[]>;
  base?: PathEntry;
  /** What a read outside the roots gets. Default: deny. */
  outside?: Placed<"ask" | "deny">;
  /** What a write gets while there are no roots. Default: allow. */
  unrooted?: Placed<"allow" | "ask">;
}

/** Each entry of a list is a command as typed, with the folder of the file that holds it. */
export interface ShellData extends Record<Verdict, PathEntry[]> {
  default: Placed<Verdict>;
  /** Whether programs that only read and edit the files that they are given need no entry. */
  routine: boolean;
  loopback: Placed<"ask" | "deny"> | undefined;
  labels: Record<Label, PathEntry[]>;
  after: { command: PathEntry; needs: MilestoneData[] }[];
}

export interface NetworkData {
  /** Absent means any public host; an empty list means none. */
  allow?: Placed<Placed<string>[]>;
  deny: Placed<string>[];
  private: Placed<string>[];
  http: Placed<string>[];
  /** Address ranges that a VPN's resolver hands out for public names. */
  synthetic: Placed<string>[];
}

export interface ArgumentData {
  name: string;
  role?: Role;
  schema?: JsonObject;
  optional: boolean;
  rule: string;
}

export interface ConditionData {
  when: string;
  action: "ask" | "deny";
  message?: string;
  rule: string;
}

/** One entry of `tools`. */
export interface ToolData {
  pattern: string;
  rule: string;
  /** It is about a host's own tool, and not a server's that happens to have the same name. */
  serverless?: boolean;
  action?: Verdict;
  readonly?: boolean;
  /** The tool may move, delete or search everything inside a folder that it is given. */
  recursive?: boolean;
  secrets?: Placed<SecretAction>;
  /** What single detectors' finds do, in place of `secrets`. */
  detectors?: Record<string, Placed<SecretAction>>;
  /** What the tool puts before a URL that has no scheme. */
  scheme?: "https" | "http";
  /** `ask` puts a loopback destination to a person in place of refusing it. */
  loopback?: Placed<"ask" | "deny">;
  labels?: Placed<Label>[];
  after?: MilestoneData[];
  /** The fields of its results in which secrets are left as they are. */
  unmasked?: string[];
  observe?: Placed<Observer>;
  roles: Record<string, Role>;
  args?: Placed<ArgumentData[]>;
  rules: ConditionData[];
  /** `amount` is a decimal, or a CEL expression such as `args.amount`. */
  spend: { budget: string; amount: string; rule: string }[];
}

export interface BudgetData {
  /** Exact decimal text. */
  limit: string;
  per: Period;
  rule: string;
}

export interface ExampleData {
  call: Call;
  expect: Verdict;
  codes: Code[];
  rule: string;
}

/** A valid policy with `extends` resolved and defaults filled in. It is plain JSON, so it can be cached. */
export interface PolicyData {
  /** The absolute path of every file that it was read from, its own first, and then of the code that `notify` runs. */
  files: string[];
  mode: "enforce" | "observe";
  default: Placed<"ask" | "deny">;
  /** The entries of each file or preset, the extending file before what it extends. */
  tools: ToolData[][];
  /** For each list in `tools`, the indexes of the lists that it extends directly. */
  extended: number[][];
  paths: PathsData;
  network: NetworkData;
  shell: ShellData;
  secrets: Placed<SecretAction>;
  pins: Placed<"on" | "off">;
  results: Placed<"mask" | "off">;
  /** What an outbound call gets once private and untrusted material have both been taken in. */
  flows: Placed<FlowAction>;
  budgets: Record<string, BudgetData>;
  run: RunLimits;
  approvals: ApprovalLimits;
  notify: NotifyData;
  examples: ExampleData[];
}
