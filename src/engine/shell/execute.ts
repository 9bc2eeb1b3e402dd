import type { CommandRule, ShellRules } from "../../policy/shell.ts";
import { quote } from "../paths/wording.ts";
import { noteHistory, provenBy } from "./history.ts";
import { Invocation, type Launch } from "./invocation.ts";
import type { WordRole } from "./options.ts";
import { type Level, OTHER, readLevels } from "./program.ts";
import { guardOperatorCommands } from "./programs/gate.ts";
import { findProgram } from "./programs/index.ts";
import { VERSION_QUERY } from "./programs/tools.ts";
import { allows, fitOf, programName, subcommandOf, trustedName } from "./rules.ts";
import type { Shell } from "./shell.ts";
import { HERE, literal, textOf, type Value, withTilde } from "./value.ts";
import { either, type Outcome } from "./world.ts";

/** Programs that can take just part of their input, and leave the rest to whoever shares it. */
const SIPPING = /^(?:read|mapfile|readarray|head|dd|g?sed|[gmn]?awk|[ef]?grep|rg|od|xxd|hexdump|cmp)$/;
const STANDARD_INPUT = /^(?:-|\/dev\/(?:stdin|fd\/0))$/;
const HOOK_FUNCTIONS = /^(?:command_not_found_handler?|precmd|preexec|chpwd|periodic|zsh\w+|TRAP\w+)$|\//;

/** Whether a name means something to the tables, the policy or the shell, so that a function must not take it. */
export function isSpokenFor(name: string, { allow }: ShellRules): boolean {
  return findProgram(name) !== undefined || HOOK_FUNCTIONS.test(name) || allow.some(({ program }) => program === name);
}

/** Judges one program with its words: by the tables for what it would do, and by the policy for whether it may. */
export function execute(shell: Shell, [first, ...words]: readonly Value[], launch: Launch): Outcome {
  const { effects } = shell;
  const typed = textOf(first);
  effects.spend(words.length * 4);
  if (typed === undefined) {
    effects.unclear(first?.text ?? "", "is a program that is only known once the command runs. Write its name.");
    guardOperatorCommands(effects, [first as Value, ...words]);
    return either([launch.world]);
  }
  for (const { text } of words) if (text.startsWith("-")) effects.spend(text.length);

  const {
    policy,
    call: { cwd },
  } = effects.subject;
  const call = new Invocation(shell, typed, words, launch, execute);
  const program = findProgram(programName(typed)) ?? OTHER;
  const levels = readLevels(program, words);
  const allowing = policy.shell.allow.filter((rule) => allows(rule, typed, levels, launch.world.folder, cwd));
  call.allowedWords = Math.max(0, ...allowing.map((rule) => rule.words.length));
  call.standing = levels.at(-1)?.program.standing;
  effects.startCommand();
  for (const level of levels) applyTable(call, level, level === levels.at(-1));
  const takesInput = !call.hasFiles || words.some(({ text }) => STANDARD_INPUT.test(text));
  if (launch.input === undefined && takesInput && SIPPING.test(programName(typed))) effects.sips++;
  if (words.length === 1 && VERSION_QUERY.test(call.text)) call.standing = "routine";
  if (trustedName(typed) !== programName(typed)) call.needsPermission();
  if (call.standing === undefined) {
    effects.strangers++;
    guardOperatorCommands(effects, [literal(typed), ...words]);
    // It may do anything in its folder, so that folder at least must be one that the policy lets it see.
    if (!call.world.folder?.startsWith(".")) call.path(HERE);
  } else if (call.standing === "routine") {
    const secret = [...words, launch.input].find((value) => value?.secret)?.secret;
    if (secret) effects.secretShown(secret);
  }

  const isPermitted = call.standing === "transparent" || (call.standing === "routine" && policy.shell.routine);
  const isRuledOn = applyRules(call, levels);
  if (!isRuledOn && !isPermitted && !launch.covered && allowing.length === 0) applyDefault(call, levels);
  noteHistory(call, levels);
  const isBuiltin = program.builtin && typed === programName(typed);
  const outcome = isBuiltin ? (call.outcome ?? either([call.world], call.output)) : either([launch.world], call.output);
  if (policy.shell.milestones.length === 0) return outcome;
  return { ...outcome, proves: provenBy(call, levels, launch.world.folder) };
}

function applyTable(call: Invocation, { program, args }: Level, isLast: boolean): void {
  const roles = (isLast ? (program.operands?.split(" ") ?? []) : []) as WordRole[];
  const isOpen = program.operands === "maybe";
  if (!program.raw) {
    const isAllText = program.operands === "text" && !program.judge && !/[=!][?=]?[a-z]|!/.test(program.options ?? "");
    if (args.computed.length > 0 && !isAllText && !isOpen) {
      call.unclear("has a word that is only known once the command runs, and may be any option. Write it out.");
    }
    for (const typed of args.shortened) call.unclear(`shortens the option ${quote(typed)}. Spell it in full.`);
    for (const { role, value, typed, listed, late } of args.options) {
      if (role === "unclear")
        call.unclear(`uses ${quote(typed)}, which runs or opens what the gate cannot see. Leave that out.`);
      else if (value && role !== "text") call.use(role, value);
      else if (
        value &&
        (listed ? late && roles.includes("read") && !program.judge : isOpen && value.kind !== "unknown")
      )
        call.use("maybe", value);
    }
  }
  if (roles.length > 0) {
    const implied = args.operands.length === 0 && program.implied ? [literal(program.implied)] : [];
    for (const [index, operand] of [...args.operands, ...implied].entries()) {
      const own = Math.min(index, roles.length - 1);
      // Several files in one operand's place spill into the places after it.
      const isMany = operand.kind === "glob" || operand.kind === "found";
      for (const role of roles.slice(own, isMany ? undefined : own + 1)) call.use(role, operand);
    }
  }
  program.judge?.(call, args);
}

/** Reports every `deny` and `ask` entry that fits, and says whether any did. */
function applyRules(call: Invocation, levels: readonly Level[]): boolean {
  const { effects } = call;
  const rules = effects.subject.policy.shell;
  const name = programName(call.name);
  let isRuledOn = false;
  for (const action of ["deny", "ask"] as const) {
    for (const rule of rules[action].filter(({ program }) => programName(program) === name)) {
      effects.spend(call.words.length);
      const fit = fitOf(rule, levels);
      const entry = `${quote(rule.text)} under \`shell.${action}\``;
      if (fit === "no") continue;
      if (fit === "maybe") {
        call.unclear(`may turn out to match ${entry}. Write its words out.`);
        continue;
      }
      const part = effects.show(call.text);
      if (action === "deny" && fit === "yes") {
        effects.deny(
          "command_denied",
          `${part} matches ${entry}. Do it another way, or ask the user to run it.`,
          rule.rule,
        );
      } else {
        const message = `${part} ${fit === "near" ? "comes close to" : "matches"} ${entry}, so a person must approve it.`;
        effects.report({
          action: "ask",
          code: "needs_human",
          message,
          rule: rule.rule,
          scope: scopeOf(call, levels, rule),
        });
      }
      // A near miss of a denial must not soften the default.
      isRuledOn ||= fit === "yes";
    }
  }
  return isRuledOn;
}

function applyDefault(call: Invocation, levels: readonly Level[]): void {
  const { effects } = call;
  effects.subject.trace?.unlisted?.(call);
  const { value: action, rule } = effects.subject.policy.shell.default;
  const unlisted = `${effects.show(call.text)} is not under \`shell.allow\``;
  if (action === "deny") {
    effects.deny("command_denied", `${unlisted}. Use a command that is, or ask the user to add this one.`, rule);
  } else if (action === "ask" && !call.isUnclear) {
    const message = `${unlisted}, so a person must approve it.`;
    effects.report({ action, code: "needs_human", message, rule, scope: scopeOf(call, levels) });
  }
}

/** The program and subcommand. An entry's further words are kept, so that a grant for less does not cover it. */
function scopeOf(call: Invocation, levels: readonly Level[], rule?: CommandRule): string | undefined {
  const [{ program }] = levels as [Level];
  const hasSubcommands = program.subcommands !== undefined || program.operands === "maybe";
  const subcommand = call.subject ?? (hasSubcommands ? subcommandOf(levels) : undefined);
  const words = new Set([
    trustedName(call.name) ?? call.name,
    ...(subcommand ? [subcommand] : []),
    ...(rule?.words ?? []),
  ]);
  const scope = withTilde(`program:${[...words].join(" ")}`);
  const isWrapper = program.stops && !program.subcommands && words.size === 1;
  return isWrapper || scope.length > 200 || call.effects.subject.holdsSecret ? undefined : scope;
}
