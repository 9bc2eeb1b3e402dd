import { milestoneId } from "../../policy/milestones.ts";
import type { CommandRule } from "../../policy/shell.ts";
import type { Subject } from "../check.ts";
import { addLabel, needEarlier } from "../history.ts";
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

/** Gives a call the labels and prerequisites of one command in it. A command that only may fit an entry counts. */
export function noteHistory(call: Invocation, levels: readonly Level[]): void {
  const { subject, field, assured } = call.effects;
  const { labels, after } = subject.policy.shell;
  const name = programName(call.name);
  const fits = (rule: CommandRule) => {
    if (programName(rule.program) !== name) return false;
    call.effects.spend(call.words.length);
    return fitOf(rule, levels) !== "no";
  };
  for (const { label, rule } of labels.filter(fits)) addLabel(subject, { label, field: field.path, rule });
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
