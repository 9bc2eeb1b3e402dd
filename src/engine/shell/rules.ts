import type { CommandRule } from "../../policy/shell.ts";
import { cancelDots } from "../paths/syntax.ts";
import { mayMatch } from "./disk/pattern.ts";
import type { Option } from "./options.ts";
import { type Level, readLevels } from "./program.ts";
import { baseName, literal, pathFrom, patternOf, textOf, type Value, withTilde } from "./value.ts";

/** `maybe`: it depends on a word that cannot be known. `near`: an option does nearly what the rule's does. */
export type Fit = "no" | "maybe" | "near" | "yes";
const FITS: readonly Fit[] = ["no", "maybe", "near", "yes"];

const SYSTEM_FOLDER = /^\/(?:(?:usr\/(?:local\/)?)?s?bin|opt\/homebrew\/bin)\/[^/]+$/;

/** The name that a program has in any folder, in any case and with any Windows ending or package version. */
export function programName(typed: string): string {
  return baseName(typed)
    .toLowerCase()
    .replace(/(?<=.)@[^@]*$|\.(?:exe|cmd|bat|com|ps1)$/, "");
}

/** The bare name, if that is what was typed or the path leads to where the system keeps its programs. */
export function trustedName(typed: string): string | undefined {
  return !/[/\\]/.test(typed) ? typed : SYSTEM_FOLDER.test(typed) ? baseName(typed) : undefined;
}

/** The words of a command that are not options. */
interface Operand {
  value: Value;
  /** It may be the value of the option before it. */
  loose: boolean;
}

function operandsOf(levels: readonly Level[]): Operand[] {
  return levels.flatMap(({ args }, index) => {
    const entry = levels[index + 1]?.program;
    const own = entry ? args.operands.slice(0, 1) : args.operands;
    const usual = entry?.names.split(" ")[0];
    const attached = args.options.flatMap(({ listed, value }) => (listed || !value ? [] : { value, loose: true }));
    return [
      ...attached,
      ...own.map((value) => ({ value: usual ? literal(usual) : value, loose: args.maybeValues.has(value) })),
    ];
  });
}

/** The subcommand, if the first operand looks like one. */
export function subcommandOf(levels: readonly Level[]): string | undefined {
  const word = textOf(operandsOf(levels).find(({ loose }) => !loose)?.value);
  return word !== undefined && /^[a-z][a-z\d:_-]{0,30}$/.test(word) ? word : undefined;
}

/** Whether an `allow` entry names this program and its leading words. `starts` are where the call began. */
export function allows(
  rule: CommandRule,
  typed: string,
  levels: readonly Level[],
  folder: string | undefined,
  start: string | undefined,
): boolean {
  const leads = (words: readonly Value[]) => rule.words.every((word, index) => sameWord(word, words[index]));
  const [{ words, args, program }] = levels as [Level];
  // Options before a subcommand are passed over only where the table knows them all.
  const skips = program.subcommands && program.standing && args.options.every(({ listed }) => listed);
  if (!leads(words) && !(skips && leads(args.operands))) return false;
  if (!/[/\\]/.test(rule.program)) return trustedName(typed) === rule.program;
  const actual = /[/\\]/.test(typed) ? pathFrom(folder, typed) : undefined;
  if (actual === undefined || (typed.includes("..") && typed !== rule.program)) return false;
  const meant = (from: string | undefined) =>
    rule.program.startsWith("~/") ? rule.program : pathFrom(from, rule.program);
  return [rule.folder, start].some((from) => tidy(meant(from) ?? "") === tidy(actual));
}

function sameWord(word: string, value: Value | undefined): boolean {
  return value?.kind === "literal" && tidy(value.text) === tidy(word);
}

/** One spelling of a word that may be a path. */
function tidy(word: string): string {
  const text = withTilde(word);
  if (!text.includes("/")) return text;
  const names = cancelDots(text.split("/").filter((name) => name !== "" && name !== "."));
  return (text.startsWith("/") ? "/" : "") + names.join("/") || ".";
}

const levelsByRule = new WeakMap<CommandRule, Level[]>();

/** How an `ask` or `deny` entry fits a command with the same program. */
export function fitOf(rule: CommandRule, levels: readonly Level[]): Fit {
  const [{ program }] = levels as [Level];
  const wanted = levelsByRule.get(rule) ?? readLevels(program, rule.words.map(literal));
  levelsByRule.set(rule, wanted);
  const fits = [operandsFit(operandsOf(wanted), levels)];
  for (const { args, words, program: entry } of wanted) {
    const whole = words.filter(
      ({ text }) => /^-[a-z][\w-]{3,}/i.test(text) && isOneOption(text, entry.raw, args.options),
    );
    for (const { text } of whole) fits.push(wordFit(text, levels));
    const letters = whole.map(({ text }) => text).join("");
    for (const option of args.options) {
      if (option.typed.length > 2 || !letters.includes(option.typed.slice(1))) fits.push(optionFit(option, levels));
    }
  }
  return fits.reduce((a, b) => (FITS.indexOf(a) < FITS.indexOf(b) ? a : b));
}

/** Whether a word such as `-delete` is one option with a single dash, and not several letters. */
function isOneOption(text: string, raw: boolean | undefined, options: readonly Option[]): boolean {
  return (
    raw === true || options.some(({ listed, typed }) => !listed && typed.length === 2 && text.includes(typed.slice(1)))
  );
}

function wordFit(text: string, levels: readonly Level[]): Fit {
  const { words } = levels[0] as Level;
  if (words.some((word) => [text, `-${text}`].some((each) => word.text === each || word.text.startsWith(`${each}=`))))
    return "yes";
  return couldBeOption(levels) ? "maybe" : "no";
}

function couldBeOption(levels: readonly Level[]): boolean {
  return levels.some(({ args }) => args.computed.length > 0);
}

function operandsFit(wanted: readonly Operand[], levels: readonly Level[]): Fit {
  const given = operandsOf(levels);
  const last = levels.at(-1)?.program;
  // Files come in any order, but a subcommand comes first.
  const isFree = levels.length === 1 && last?.names !== "" && last?.operands !== "maybe";
  const holds = (same: (word: string, value: Value) => boolean) => {
    let at = 0;
    let isFirst = !isFree;
    for (const { value: word, loose } of wanted) {
      if (loose || isFree) {
        if (!given.some(({ value }) => same(word.text, value))) return false;
        continue;
      }
      while (at < given.length && !same(word.text, (given[at] as Operand).value)) {
        const { loose: mayBeValue, value } = given[at++] as Operand;
        if (isFirst && !mayBeValue && !value.text.startsWith("+")) return false;
      }
      if (at === given.length) return false;
      if (!given[at]?.value.splits) at++;
      isFirst = false;
    }
    return true;
  };
  const isAlias = (word: string, { text }: Value) =>
    levels[0]?.program.subcommands?.some(
      ({ names }) => names.startsWith(`${word} `) && names.split(" ").includes(text),
    );
  // `HEAD:main` and `+main` name the branch `main`, and `left-pad@1` names the package.
  const names = (word: string, value: Value) =>
    sameWord(word, value) ||
    isAlias(word, value) ||
    (value.kind === "literal" && value.text.replace(/^\+|^[^:]*:|refs\/heads\/|(?<=.)@[^@/]*$/g, "") === word);
  if (holds(names)) return "yes";
  const couldName = (word: string, value: Value) =>
    names(word, value) ||
    (value.kind !== "literal" && (value.splits !== undefined || mayMatch(patternOf(value), word)));
  return holds(couldName) ? "maybe" : "no";
}

function optionFit(wanted: Option, levels: readonly Level[]): Fit {
  const given = levels.flatMap(({ args }) => args.options);
  // A program that the tables lack may hand what follows `--` to another.
  const passedOn = levels.flatMap(({ program, args }) =>
    program.operands === "maybe"
      ? args.operands.slice(args.beforeDashes ?? args.operands.length).map(({ text }) => text)
      : [],
  );
  const spelt = levels.flatMap(({ program, args }) => program.spells?.(args) ?? []);
  if ([...spelt, ...passedOn].some((name) => wanted.names.includes(name))) return "yes";
  const same = given.filter((option) => isSameOption(wanted, option));
  const value = wanted.listed ? wanted.value?.text.toLowerCase() : undefined;
  if (same.some((option) => value === undefined || textOf(option.value)?.toLowerCase() === value)) return "yes";
  const near = wanted.names.flatMap((name) => levels.at(-1)?.program.near?.[name]?.split(" ") ?? []);
  if (given.some(({ names }) => names.some((name) => near.includes(name)))) return "near";
  const isComputed = same.some((option) => option.value && option.value.kind !== "literal");
  const hasNumber = /\d/.test(wanted.typed) && levels[0]?.words.some(({ kind }) => kind === "number");
  const mayBeSpelt = levels.some(
    ({ program, args }) => program.spells && args.operands.some(({ known, text }) => known === 0 && text !== ""),
  );
  return isComputed || hasNumber || mayBeSpelt || couldBeOption(levels) ? "maybe" : "no";
}

function isSameOption(wanted: Option, { names, typed, listed }: Option): boolean {
  if (names.some((name) => wanted.names.includes(name))) return true;
  // `--har` is short for `--hard`, but `--force` is not short for `--force-recreate`.
  return (
    !listed && typed.length > 2 && wanted.names.some((name) => name.startsWith(typed) && name[typed.length] !== "-")
  );
}
