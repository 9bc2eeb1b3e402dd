import { overLimit } from "../../base/budget-refusal.ts";
import type { Call } from "../../base/call.ts";
import { type Decision, decide, type Finding, type Violation } from "../../base/decision.ts";
import { type JsonRecord, splitRecords } from "../../base/json/records.ts";
import { readCall } from "../../base/read-call.ts";
import {
  compilePolicy,
  type Disk,
  inspect,
  type Judgement,
  memoryDisk,
  type Policy,
  PolicyError,
  readPolicy,
  surveyDisk,
} from "../../engine/index.ts";
import { lintPolicy } from "../../engine/lint.ts";
import { type Bearing, bearingsOf } from "./bearings.ts";
import { readDisk, readHosts } from "./facts.ts";
import { locate, type Note } from "./notes.ts";

/** Everything that can be typed. */
export interface Draft {
  policy: string;
  calls: string;
  hosts: string;
  disk: string;
  /** Where the policy file is taken to be. */
  folder: string;
}

export type Pane = Exclude<keyof Draft, "folder">;

export interface Reason extends Violation {
  tone: Finding["action"];
  /** The lines of its field and, if the policy has one, of its rule. */
  callLine: number;
  policyLine: number | undefined;
}

export interface Result {
  line: number;
  call: Call | undefined;
  decision: Decision;
  reasons: Reason[];
  bearings: (Bearing & { policyLine: number | undefined })[];
}

export interface Trial {
  /** Empty while the policy has errors. */
  results: Result[];
  /** Errors and warnings, as against violations. */
  problems: Record<Pane, Note[]>;
  /** Both. */
  notes: Record<Pane, Note[]>;
}

const NAME = "gatelatch.yaml";

const lineOfRule = (rule: string) => Number(/^gatelatch\.yaml:(\d+)$/.exec(rule)?.[1]) || undefined;

function noOtherFiles(): never {
  throw new Error("the workbench holds one file. Extend a preset, or paste that file's entries here.");
}

async function tryPolicy(text: string, folder: string): Promise<{ policy?: Policy; notes: Note[] }> {
  try {
    const policy = await compilePolicy(
      await readPolicy({ text, name: NAME, folder, path: `${folder}/${NAME}` }, noOtherFiles),
      [{ folder, tooWide: false }],
    );
    const notes = (await lintPolicy(policy)).map(
      ({ rule, message }): Note => ({ line: lineOfRule(rule) ?? 1, tone: "plain", label: "warning", message }),
    );
    return { policy, notes };
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const lines = text.split("\n");
    const notes = error.problems.map(({ line, column, message }): Note => {
      const word = /^[^\s:,]*/.exec(lines[line - 1]?.slice(column - 1) ?? "")?.[0] ?? "";
      return { line, columns: [column - 1, column - 1 + word.length], tone: "deny", label: "error", message };
    });
    return { notes };
  }
}

/** As `gatelatch check` judges it: for a fresh run, with no approvals and untouched budgets. */
function judgementOf(policy: Policy, call: Call, disk: Disk, hosts: Map<string, string[]>): Judgement {
  const inspection = inspect(policy, call);
  const { needs } = inspection;
  const state = { kind: "state", path: `${disk.home}/.local/state/gatelatch` } as const;
  const judgement = inspection.judge({
    disk: needs.disk && surveyDisk(needs.disk, disk, [state]),
    hosts: needs.hosts && Object.fromEntries(needs.hosts.map((name) => [name, hosts.get(name) ?? []])),
  });
  const observed = policy.data.mode === "observe";
  const overspent = overLimit(judgement.charges.map((charge) => ({ ...charge, observed })));
  return { ...judgement, findings: [...judgement.findings, ...overspent] };
}

export async function runTrial(draft: Draft): Promise<Trial> {
  const folder = `/${draft.folder.trim().split("/").filter(Boolean).join("/")}`;
  const { policy, notes: policyNotes } = await tryPolicy(draft.policy, folder);
  const { hosts, notes: hostNotes } = readHosts(draft.hosts);
  const { table, notes: diskNotes } = readDisk(draft.disk, folder);
  const problems = { policy: policyNotes, calls: [], hosts: hostNotes, disk: diskNotes };
  const notes: Trial["notes"] = { ...problems, policy: [...policyNotes], calls: [] };
  if (!policy) return { results: [], problems, notes };
  const disk = memoryDisk(table);
  const callLines = draft.calls.split("\n");

  const judge = (record: JsonRecord): Result => {
    const read = readCall(record);
    const call = "verdict" in read ? undefined : read;
    const judgement = call ? judgementOf(policy, call, disk, hosts) : { findings: [], charges: [] };
    const { findings } = judgement;
    const decision = "verdict" in read ? read : decide(findings);
    const indent = callLines[record.line - 1]?.indexOf(record.text.split("\n", 1).join()) ?? 0;
    const reasons = decision.violations.map((violation): Reason => {
      const { code, field, rule, message } = violation;
      // A decision leaves some findings out, and may add an ask, so the two lists do not line up.
      const found = findings.find((each) => each.code === code && each.field === field && each.message === message);
      const tone = found?.action ?? (call ? "ask" : "deny");
      const { line, columns } = locate(" ".repeat(Math.max(0, indent)) + record.text, call ? field : "");
      const [callLine, policyLine] = [record.line + line, lineOfRule(rule)];
      notes.calls.push({ line: callLine, columns, tone, label: code, message });
      if (policyLine) notes.policy.push({ line: policyLine, tone, label: code, message });
      return { ...violation, tone, callLine, policyLine };
    });
    const bearings = bearingsOf(judgement, policy).map((each) => ({ ...each, policyLine: lineOfRule(each.rule) }));
    return { line: record.line, call, decision, reasons, bearings };
  };
  return { results: splitRecords(draft.calls).map(judge), problems, notes };
}
