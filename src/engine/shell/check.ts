import type { Check, Facts, Subject } from "../check.ts";
import type { Field } from "../fields.ts";
import { addLabel } from "../history.ts";
import { judgeDestinations } from "../network/judge.ts";
import { judgePaths } from "../paths/judge.ts";
import { Assumptions } from "./assumptions.ts";
import { Effects } from "./effects.ts";
import { addFileSearches } from "./file-tools.ts";
import { follow } from "./follow.ts";

const MAX_ASSUMPTIONS = 100;

type Finisher = (facts: Facts) => void;

/** Judges every command that a call would run, and every search of a folder that it would make. */
export const checkShell: Check = (subject) => {
  if (subject.tool.roles.size === 0) return undefined;
  const finishers = addFileSearches(subject).map(judgeEffects);
  for (const field of subject.fields) {
    if (field.isItem) continue;
    if (field.role === "shell") finishers.push(judgeCommand(subject, field));
    else if (field.role === "powershell") {
      const why = "is in PowerShell or cmd, which the gate cannot read. Use Bash if you can.";
      new Effects(subject, field).unclear(field.name, why);
    }
  }
  if (finishers.length === 0) return undefined;
  return (facts) => {
    for (const finish of finishers) finish(facts);
  };
};

/** Follows a command with every doubt and, if the disk could settle some of them, once more without those. */
function judgeCommand(subject: Subject, field: Field): Finisher {
  const read = (assumptions?: Assumptions) => {
    const apart = { ...subject, findings: [], labels: [], needsEarlier: [], milestones: [] };
    const effects = new Effects(apart, field, assumptions);
    follow(effects, field);
    return effects;
  };
  const adopt = (effects: Effects) => {
    for (const finding of effects.subject.findings.splice(0)) subject.findings.push(finding);
  };
  const conclude = (effects: Effects) => {
    const { labels, needsEarlier, milestones } = effects.subject;
    adopt(effects);
    for (const labelled of labels) addLabel(subject, labelled);
    subject.needsEarlier.push(...needsEarlier);
    subject.milestones.push(...milestones);
  };
  const wary = read();
  const assumptions = new Assumptions(subject);
  // The two readings share one survey, in which the links and copies of one would mislead the other.
  const hopeful = wary.couldAssume && !wary.reshapesDisk ? read(assumptions) : undefined;
  if (!hopeful || assumptions.size === 0 || assumptions.size > MAX_ASSUMPTIONS) {
    const finish = judgeEffects(wary);
    adopt(wary);
    return (facts) => {
      finish(facts);
      conclude(wary);
    };
  }
  const [finishHopeful, finishWary] = [judgeEffects(hopeful), judgeEffects(wary)];
  const areBorneOut = assumptions.ask();
  // A denial that needs no facts must be known now, so that no name is looked up for it.
  if (hopeful.subject.findings.some(({ action }) => action === "deny")) adopt(hopeful);
  return (facts) => {
    const [effects, finish] = areBorneOut(facts) ? [hopeful, finishHopeful] : [wary, finishWary];
    finish(facts);
    conclude(effects);
  };
}

function judgeEffects(effects: Effects): Finisher {
  const finishers = [judgeFiles(effects), judgeHosts(effects)];
  return (facts) => {
    for (const finish of finishers) finish?.(facts);
  };
}

function judgeFiles(effects: Effects): ReturnType<Check> {
  const { subject, uses, changes } = effects;
  const first = subject.needs.disk?.paths.length ?? 0;
  const finish = judgePaths(subject, uses);
  const needs = subject.needs.disk;
  if (!finish || !needs) return undefined;
  if (effects.reshapesDisk) needs.changes = [...(needs.changes ?? []), ...changes];
  const queries = needs.paths.slice(first);
  return (facts: Facts) => {
    finish(facts);
    for (const [index, { path, operand }] of queries.entries()) {
      const doubt = facts.disk?.paths[first + index]?.doubt;
      if (doubt !== undefined) effects.unclear(operand?.listing ?? path, doubt);
    }
  };
}

function judgeHosts({ subject, destinations, field }: Effects): ReturnType<Check> {
  if (destinations.length === 0) return undefined;
  const tool = { ...subject.tool, loopback: subject.tool.loopback ?? subject.policy.shell.loopback };
  return judgeDestinations(
    { ...subject, tool },
    destinations.map((destination) => ({ destination, field })),
  );
}
