import { milestoneId } from "../../policy/milestones.ts";
import type { CommandRule, ShellRules } from "../../policy/shell.ts";
import type { Subject } from "../check.ts";
import { addLabel, hasLabel, needEarlier } from "../history.ts";
import type { Invocation } from "./invocation.ts";
import type { Level } from "./program.ts";
import { allows, fitOf, programName, trustedName } from "./rules.ts";
import { textOf } from "./value.ts";
import type { Outcome } from "./world.ts";

/** Given no options, these always run the command in their words, and end as it does. */
const RELAYS = /^(?:command|env|g?timeout|nice|nohup|time|sudo|cross-env)$/;
const SHELLS = /^(?:sh|bash|dash|zsh)$/;
const SHELL_OPTION = /^-[celuxo]+$|^--(?:login|noprofile|norc)$/;
/** An argument by which a tool answers before its command has ended. */
const DETACHES = /background|detach|async|no_?wait/i;

type Entries = Pick<ShellRules, "labels" | "after">;

const entriesByProgram = new WeakMap<ShellRules, Map<string, Entries>>();

/** Presets label dozens of commands, and most commands are of none of those programs. */
function entriesFor(rules: ShellRules, name: string): Entries | undefined {
  const known = entriesByProgram.get(rules);
  if (known) return known.get(name);
  const index = new Map<string, Entries>();
  const of = ({ program }: CommandRule) => {
    const entries = index.get(programName(program)) ?? { labels: [], after: [] };
    index.set(programName(program), entries);
    return entries;
  };
  for (const rule of rules.labels) of(rule).labels.push(rule);
  for (const rule of rules.after) of(rule).after.push(rule);
  entriesByProgram.set(rules, index);
  return index.get(name);
}

/** Gives a call the labels and prerequisites of one command in it. A command that only may fit an entry counts. */
export function noteHistory(call: Invocation, levels: readonly Level[]): void {
  const { subject, field, assured } = call.effects;
  const { labels = [], after = [] } = entriesFor(subject.policy.shell, programName(call.name)) ?? {};
  const fits = (rule: CommandRule) => {
    call.effects.spend(call.words.length);
    return fitOf(rule, levels) !== "no";
  };
  for (const entry of labels) {
    const { label, rule } = entry;
    if (!hasLabel(subject, label) && fits(entry)) addLabel(subject, { label, field: field.path, rule });
  }
  for (const { text, needs } of after.filter(fits)) {
    for (const needed of needs) {
      if (!assured.includes(milestoneId(needed))) needEarlier(subject, needed, field.path, `\`${text}\``);
    }
  }
}

/** The milestones that a command's success proves. Further words could be `--help`, so it may have none. */
export function provenBy(call: Invocation, levels: readonly Level[], folder: string | undefined): Outcome["proves"] {
  const { effects, name, words } = call;
  effects.mayFeignSuccess ||= mayEndTheShellWell(call);
  if (effects.mayFeignSuccess) return undefined;
  const {
    policy,
    call: { cwd },
  } = effects.subject;
  const own = policy.shell.milestones
    .filter((rule) => rule.words.length === words.length && allows(rule, name, levels, folder, cwd))
    .map(({ milestone }) => milestone);
  const proves = [...own, ...relayedBy(call)];
  return proves.length > 0 ? proves : undefined;
}

function mayEndTheShellWell({ name, words }: Invocation): boolean {
  if (name === "exit" || name === "return" || name === "logout") return !/^[1-9]\d?$/.test(textOf(words[0]) ?? "");
  if (name === "set") return words.some(({ text }) => /^-\w*n/.test(text));
  return name === "trap" || (name === "exec" && words.length > 0);
}

function relayedBy({ name, inner }: Invocation): readonly string[] {
  if (!inner) return [];
  const program = trustedName(name) ?? "";
  const options = inner.lead.filter(({ text }) => /^[-+]/.test(text));
  const relays = SHELLS.test(program)
    ? options.every(({ text }) => SHELL_OPTION.test(text))
    : RELAYS.test(program) && options.length === 0;
  return (relays && inner.outcome.proves) || [];
}

/** What is proved whichever of these it was that succeeded. */
export function provenByEither([first, ...others]: readonly Pick<Outcome, "proves">[]): Outcome["proves"] {
  return first?.proves?.filter((milestone) => others.every(({ proves }) => proves?.includes(milestone)));
}

/** A tool's success speaks for its command only if it has just that one, and waits for it. */
export function noteMilestones({ fields, milestones }: Subject, proven: Outcome["proves"]): void {
  if (!proven?.length) return;
  const isAlone = fields.filter(({ role, isItem }) => role === "shell" && !isItem).length === 1;
  if (isAlone && !fields.some(({ name, value }) => value && DETACHES.test(name))) milestones.push(...new Set(proven));
}
