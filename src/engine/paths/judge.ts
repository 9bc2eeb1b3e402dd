import { BUILT_IN, type Code, denial, type Finding } from "../../base/decision.ts";
import type { PathRules } from "../../policy/paths.ts";
import type { Facts, Subject } from "../check.ts";
import type { DiskFacts, Location, PathFacts, PathQuery } from "./facts.ts";
import { labeller } from "./labels.ts";
import {
  isPermitted,
  type Objection,
  objectionsAsWiring,
  objectionsBelow,
  objectionsByName,
  objectionsTo,
  ruleOver,
} from "./protections.ts";
import { MAX_PATH } from "./recognise.ts";
import { quote, rootsAdvice } from "./wording.ts";

/** One thing that a call does to one path. */
export interface PathUse extends PathQuery {
  /** Where its violations are reported. A `Field` will do. */
  field: { readonly path: string };
  /** It only takes things away, so `paths.ask` applies to what is directly in it and no deeper. */
  removes?: boolean | undefined;
  /** Although it writes, it may also show what was there. */
  reads?: boolean | undefined;
  /** More to say in a refusal, given the protected things that it reaches inside a folder. */
  advise?: ((reached: readonly Location[]) => string) | undefined;
}

export const MAX_PATHS = 10_000;

/** Whether a path may say where it starts, under some reading on some system. */
export function isAnchored(path: string): boolean {
  return /^[\s"']*(?:[/\\~$%]|[A-Za-z]:|file:)/i.test(path);
}

/**
 * Judges paths, whichever check found them: it adds them to the subject's needs, and returns the step that
 * reports on them once the facts are in. Several checks may call it for one subject.
 */
export function judgePaths(subject: Subject, uses: readonly PathUse[]): ((facts: Facts) => void) | undefined {
  const count = uses.reduce((sum, use) => sum + 1 + (use.receives?.length ?? 0), 0);
  if (count > MAX_PATHS) {
    const message = `This call names more than ${MAX_PATHS} paths. Send fewer at a time.`;
    subject.findings.push(denial("argument_invalid", "args", message));
    return undefined;
  }
  const sound = uses.map(asOpened).filter((use) => isSound(subject, use));
  if (sound.length === 0) return undefined;

  const { paths: rules, data } = subject.policy;
  subject.needs.disk ??= {
    paths: [],
    places: rules.places,
    policyFiles: data.files,
    projects: rules.projects,
    watch: rules.watch,
  };
  const queries = subject.needs.disk.paths;
  const first = queries.length;
  for (const { path, base, write, recursive, receives, proof, operand } of sound) {
    queries.push({ path, base, write, recursive, receives, proof, operand });
  }
  if (rules.ask.length > 0 && sound.some(writesInside))
    subject.needs.disk.watch = [...rules.watch, ...rules.watchWrites];

  return ({ disk }) => {
    const complete = disk !== undefined && disk.places.length === rules.places.length;
    const reported: Reported = new Map();
    const label = rules.labels.length > 0 ? labeller(subject, sound) : undefined;
    for (const [index, use] of sound.entries()) {
      const report = new Report(subject, use, reported);
      const found = disk?.paths[first + index];
      if (!complete || found === undefined) {
        report.unexamined();
        continue;
      }
      subject.trace?.path?.(use, found);
      judge(subject, use, found, disk, report);
      label?.(use, found, disk);
    }
  };
}

function writesInside({ write, removes, recursive, receives, operand }: PathUse): boolean {
  return write && !removes && (recursive === true || receives !== undefined || operand?.sweep !== undefined);
}

/** Text that only resembles a path is not refused for its flaws, but judged by what a careless tool would open. */
function asOpened(use: PathUse): PathUse {
  return use.proof === undefined ? use : { ...use, path: (use.path.split("\0", 1)[0] as string).toWellFormed() };
}

/** Refuses text that a tool and the system would not agree on. */
function isSound({ findings }: Subject, { path, field }: PathUse): boolean {
  let fault: string;
  if (path.length > MAX_PATH) fault = `is longer than ${MAX_PATH} characters. Give a shorter one.`;
  else if (path.includes("\0")) fault = "holds a NUL character, where the system would cut it short. Remove it.";
  else if (!path.isWellFormed()) fault = "holds half of a Unicode character. Give the name in full.";
  else return true;
  findings.push(denial("argument_invalid", field.path, `This path ${fault}`));
  return false;
}

function judge({ policy }: Subject, use: PathUse, found: PathFacts, disk: DiskFacts, report: Report): void {
  if (found.dismissed) return;
  const rules = policy.paths;
  const { write, recursive } = use;
  const { problem, targets, aliases, inside, relative } = found;
  if (problem !== undefined) report.add("path_denied", BUILT_IN, `cannot be used: ${problem}`);
  else if (targets.length + relative.length === 0) report.unexamined();

  const roots = write ? rules.write : rules.read;
  for (const target of targets) {
    // What is written to the null device is thrown away.
    if (target.path === "/dev/null" && !recursive) continue;
    if (!rules.rooted || isPermitted(target, roots, disk)) continue;
    if (!write && rules.outside?.value === "ask") {
      const folder = target.kind === "folder" ? target.path : target.path.replace(/(?<=.)\/[^/]*$|(?<=^\/)[^/]*$/, "");
      report.ask(rules.outside.rule, `${report.leadsTo(target)} outside the policy's folders`, `folder:${folder}`);
      continue;
    }
    const list = write ? "write" : "read";
    const outside = `outside what the policy lets this tool ${list}. ${rootsAdvice(roots, rules, list)}`;
    report.add("path_outside_workspace", rules.rule, `${report.leadsTo(target)} ${outside}${use.advise?.([]) ?? ""}`);
  }
  for (const place of aliases.length === 0 ? targets : [...targets, ...aliases]) {
    for (const objection of objectionsTo(place, write, rules, disk)) report.object(objection, report.leadsTo(place));
    for (const objection of objectionsAsWiring(place.key, write)) report.object(objection, report.leadsTo(place));
    // Whatever is moved to where a folder of the gate's should be takes that folder's place.
    if (!recursive && (use.receives === undefined || place.kind === "folder")) continue;
    for (const objection of objectionsBelow(place, write, disk)) report.object(objection, "holds");
  }
  const reached = inside.filter((place) => objectionsTo(place, write, rules, disk).length > 0);
  const more = reached.length > 0 ? use.advise?.(reached) : undefined;
  for (const place of reached) {
    for (const objection of objectionsTo(place, write, rules, disk)) {
      report.object(objection, `makes this call reach ${report.show(place.path, "a file")}, which is`, more);
    }
  }
  if (write) askBeforeWriting(rules, use, found, disk, report);
  for (const path of relative) {
    if (rules.rooted) {
      const advice = "Give an absolute path, or ask the user to set `paths.base`.";
      report.add(
        "path_relative",
        rules.rule,
        `is relative, and the folder that the tool starts in is unknown. ${advice}`,
      );
    }
    for (const objection of objectionsByName(path, use, rules, disk)) {
      report.object(objection, "may be", " If you mean another file, give its absolute path.");
    }
  }
}

function askBeforeWriting(rules: PathRules, use: PathUse, found: PathFacts, disk: DiskFacts, report: Report): void {
  const { targets, aliases, inside, relative } = found;
  if (
    !rules.rooted &&
    rules.unrooted?.value === "ask" &&
    (relative.length > 0 || targets.some(({ path }) => path !== "/dev/null"))
  ) {
    report.ask(rules.unrooted.rule, "would be changed, and the policy has no `paths.write`", "write:(no roots)");
  }
  if (rules.ask.length === 0) return;
  const folders = new Set(targets.map(({ key }) => key));
  const isDirect = ({ key }: Location) => folders.has(key.slice(0, key.lastIndexOf("/", key.length - 2) + 1));
  for (const place of [...targets, ...aliases, ...(use.removes ? inside.filter(isDirect) : inside)]) {
    const rule = ruleOver(place, rules.ask, disk)?.entry.rule;
    if (rule) report.ask(rule, `${report.leadsTo(place)} under \`paths.ask\``, `write:${place.path}`);
  }
}

/** What has been said about each field. */
type Reported = Map<PathUse["field"], Set<string>>;

/** Words the violations of one path, giving each rule once however many readings break it. */
class Report {
  private readonly subject: Subject;
  private readonly use: PathUse;
  private readonly reported: Reported;

  constructor(subject: Subject, use: PathUse, reported: Reported) {
    this.subject = subject;
    this.use = use;
    this.reported = reported;
  }

  add(code: Code, rule: string, predicate: string, about = "", more: Partial<Finding> = {}): void {
    const { field } = this.use;
    const said = this.reported.get(field) ?? new Set();
    const identity = `${code} ${rule} ${about}`;
    if (said.has(identity)) return;
    this.reported.set(field, said.add(identity));
    const message = `${this.show(this.use.path, "This path")} ${predicate}`;
    this.subject.findings.push({ ...denial(code, field.path, message, rule), ...more });
  }

  ask(rule: string, predicate: string, scope: string): void {
    const ask = { action: "ask", scope: this.subject.holdsSecret ? undefined : scope } as const;
    this.add("needs_human", rule, `${predicate}, so a person must approve this call.`, scope, ask);
  }

  object({ code, rule, what, advice }: Objection, verb: string, more = ""): void {
    // Two built-in objections with one code differ in their advice, while two credential files share theirs.
    this.add(code, rule, `${verb} ${what}. ${advice}${more}`, (rule === BUILT_IN ? advice : what) + more);
  }

  unexamined(): void {
    this.add("path_denied", BUILT_IN, "was not looked up on the disk, so it cannot be judged. Try again.");
  }

  leadsTo({ path }: Location): string {
    const isPlain = path === this.use.path || path.endsWith(`/${this.use.path}`) || this.subject.holdsSecret;
    return isPlain ? "is" : `leads to ${quote(path)}, which is`;
  }

  /** Cutting or resolving a path could change a secret in it past recognition, so such a call's are not shown. */
  show(path: string, standIn: string): string {
    return this.subject.holdsSecret ? standIn : quote(path);
  }
}
