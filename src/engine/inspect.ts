import type { Call, Charge } from "../base/call.ts";
import { type Code, denial, type Finding } from "../base/decision.ts";
import type { Labelled, Prerequisite } from "../base/labels.ts";
import { isPlainWord } from "../base/text.ts";
import type { Policy, ToolRule } from "../policy/policy.ts";
import { checkArguments } from "./arguments.ts";
import type { Check, Facts, Listed, Needs, Subject } from "./check.ts";
import { listFields } from "./fields.ts";
import { checkHistory } from "./history.ts";
import { checkListed } from "./listed.ts";
import { checkDestinations } from "./network/check.ts";
import { checkPaths } from "./paths/check.ts";
import { presentFindings } from "./present.ts";
import { checkRules } from "./rules.ts";
import { checkSecrets } from "./secrets/check.ts";
import { maskedValues } from "./secrets/mask.ts";
import { checkShell } from "./shell/check.ts";
import { checkSpend } from "./spend.ts";
import { checkTool } from "./tools.ts";
import type { Trace } from "./trace.ts";

const CHECKS: readonly Check[] = [
  checkTool,
  checkArguments,
  checkListed,
  checkHistory,
  checkRules,
  checkSpend,
  checkSecrets,
  checkDestinations,
  checkPaths,
  checkShell,
];

const REFUSED_BY_NAME: readonly Code[] = ["host_not_allowed", "url_ambiguous", "url_not_https", "address_not_public"];
/** Anything shorter, such as the password `postgres`, can stand in a host's name by chance. */
const MIN_SECRET_IN_HOST = 16;

export interface Judgement {
  findings: Finding[];
  charges: Charge[];
  /** What the call takes in or sends, each label once. Absent if there is none, or the policy has `flows: off`. */
  labels?: Labelled[];
  /** What must have succeeded before it. Absent if nothing must. */
  needsEarlier?: Prerequisite[];
  /** What it reaches if it succeeds, of the milestones that some `after` names. Absent if there is none. */
  milestones?: string[];
}

/** The first step of judging a call: what it is, and which facts are needed to finish. */
export class Inspection {
  private readonly subject: Subject;
  private readonly finishers: ((facts: Facts) => void)[] = [];

  constructor(policy: Policy, call: Call, listed?: Listed, trace?: Trace) {
    const tool = call.builtIn ? policy.builtInRule : policy.toolRule(call.server, call.tool);
    const fields = listFields(call.args, tool.roles);
    this.subject = {
      call,
      policy,
      tool,
      listed,
      trace,
      fields,
      findings: [],
      charges: [],
      labels: [],
      needsEarlier: [],
      milestones: [],
      needs: {},
      holdsSecret: false,
    };
    const unfit = nameProblem(call);
    if (unfit) this.subject.findings.push(unfit);
    for (const check of CHECKS) {
      const finish = check(this.subject);
      if (finish) this.finishers.push(finish);
    }
    if (this.needs.hosts && this.subject.findings.some((finding) => this.forbidsLookUps(finding))) this.forgoLookUps();
    if (this.needs.hosts && this.subject.findings.some(({ code }) => code === "inline_secret")) this.withholdSecrets();
  }

  get needs(): Needs {
    return this.subject.needs;
  }

  get tool(): ToolRule {
    return this.subject.tool;
  }

  get holdsSecret(): boolean {
    return this.subject.holdsSecret;
  }

  /** Whether the call is denied whatever DNS and the disk turn out to say. It costs a second inspection. */
  refusesUnresolved(): boolean {
    const { policy, call, findings } = this.subject;
    if (policy.data.mode !== "enforce") return false;
    if (findings.some(({ action }) => action === "deny")) return true;
    // Destinations are reported only in the second step.
    const trial = new Inspection(policy, call);
    trial.forgoLookUps();
    return trial.judge({}).findings.some(({ code, action }) => action === "deny" && REFUSED_BY_NAME.includes(code));
  }

  /** For a call that is refused whatever DNS says. A look-up tells the name to whoever runs that domain. */
  forgoLookUps(): void {
    this.subject.needs.hosts = undefined;
  }

  /** The second step, taken once. */
  judge(facts: Facts): Judgement {
    for (const finish of this.finishers) finish(facts);
    const { policy, findings, charges, labels, needsEarlier, milestones } = this.subject;
    const judgement: Judgement = {
      findings: findings.length === 0 ? findings : presentFindings(this.subject),
      charges,
    };
    if (labels.length > 0 && policy.data.flows.value !== "off") judgement.labels = labels;
    if (needsEarlier.length > 0) judgement.needsEarlier = needsEarlier;
    if (milestones.length > 0) judgement.milestones = milestones;
    return judgement;
  }

  /** A secret that waits for a person must not leave in a look-up first. Its host is then refused as unresolved. */
  private withholdSecrets(): void {
    const { call, tool, needs } = this.subject;
    const secrets = maskedValues(call.args, tool.roles)
      .filter(({ length }) => length >= MIN_SECRET_IN_HOST)
      .map((secret) => secret.toLowerCase());
    needs.hosts = needs.hosts?.filter((host) => !secrets.some((secret) => host.includes(secret)));
  }

  private forbidsLookUps({ code, action }: Finding): boolean {
    return action === "deny" && (code === "purpose_exceeded" || code === "inline_secret" || code === "bad_request");
  }
}

export function inspect(policy: Policy, call: Call, listed?: Listed, trace?: Trace): Inspection {
  return new Inspection(policy, call, listed, trace);
}

const MAX_TOOL_NAME = 512;

/** A server that trims or cuts a name would run another tool than the one that was judged. */
function nameProblem({ tool }: Call): Finding | undefined {
  const fits = tool.length > 0 && tool.length <= MAX_TOOL_NAME;
  if (fits && (isPlainWord(tool) || !/^\s|\s$|\p{C}/u.test(tool))) return undefined;
  const message = `A tool's name has 1 to ${MAX_TOOL_NAME} characters, none invisible, and no space at either end.`;
  return denial("bad_request", "tool", message);
}
