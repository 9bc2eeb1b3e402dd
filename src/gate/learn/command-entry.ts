import { cancelDots } from "../../engine/paths/syntax.ts";
import type { Invocation } from "../../engine/shell/invocation.ts";
import { type Level, OTHER, readLevels } from "../../engine/shell/program.ts";
import { findProgram } from "../../engine/shell/programs/index.ts";
import { SHELLS } from "../../engine/shell/programs/shells.ts";
import { allows, programName, trustedName } from "../../engine/shell/rules.ts";
import { pathFrom, textOf, type Value, withTilde } from "../../engine/shell/value.ts";
import { isWritable } from "./entries.ts";

/** An entry of `shell.allow`. */
export interface CommandEntry {
  program: string;
  words: readonly string[];
  /** With fewer words than this it would be a bare wrapper, and cover whatever that is told to run. */
  least: number;
}

const MAX_WORDS = 8;
const PLAIN_WORD = /^[\w@./+-][\w@./:+-]{0,99}$/;
/** A number, an address or an id: it differs from call to call, and may be a secret that nothing recognises. */
const ONE_OFF = /^\d+$|:\/\/|(?=[A-Za-z]*\d)[A-Za-z\d]{12}/;
const INTERPRETER =
  /^(?:python[\d.]*|pypy3?|node|nodejs|deno|bun|tsx|ts-node|ruby|perl|php|lua|rscript|osascript|java)$/;
const SCRIPT = /\.(?:py|[cm]?[jt]sx?|rb|pl|php|lua|r|jar|java|scpt)$/i;
const GIVES_CODE = /^(?:-\w*[ceEp]|--eval|--print|eval|-)$/;
/** After these subcommands, the next operand says what is run. */
const RUNS = /^(?:run|run-script|exec)$/;
/** These run the words after their first operand somewhere else. */
const ELSEWHERE = /^(?:ssh|mosh|docker|podman|kubectl|oc)$/;

export const isSubcommand = (word: string): boolean => /^[a-z][a-z:_-]*\d?[a-z:_-]*$/.test(word);
const isOption = (word: string) => word.startsWith("-");

export function entryText({ program, words }: CommandEntry): string {
  return [program.includes(" ") ? `'${program}'` : program, ...words].join(" ");
}

/** Whether it names an interpreter and no script or module, so that a command can bring its own code. */
export function runsAnyCode({ program, words }: CommandEntry): boolean {
  const all = [program, ...words];
  const at = all.findLastIndex((word) => INTERPRETER.test(programName(word)));
  return at >= 0 && !namesScript(all.slice(at + 1));
}

function namesScript(words: readonly string[]): boolean {
  const [first = "-"] = words;
  const isNamed = (word: string, index: number) => SCRIPT.test(word) || words[index - 1] === "-m";
  return (!isOption(first) && !GIVES_CODE.test(first)) || words.some(isNamed);
}

/** The narrowest entry that covers a command and its like, unless that would be a bare wrapper or shell. */
export function entryOf(call: Invocation): CommandEntry | undefined {
  const program = programOf(call);
  if (program === undefined) return undefined;
  const levels = levelsOf(call.name, call.words);
  const [{ program: known, args }] = levels as [Level];
  // Where the tables know the options before a subcommand, as in `git -C web commit`, an entry passes over them.
  for (const given of known.subcommands ? [args.operands, call.words] : [call.words]) {
    const least = leastWords(call.name, given, call.subject);
    const entry = { program, least, words: leadingWords(program, given, least) };
    const rule = { program, words: [...entry.words], text: "", rule: "", folder: "/" };
    if (entry.words.length >= least && allows(rule, call.name, levels, call.world.folder, undefined)) return entry;
  }
  return undefined;
}

const levelsOf = (name: string, words: readonly Value[]) => readLevels(findProgram(programName(name)) ?? OTHER, words);

/** A path is made absolute, since a relative one would also match from any other folder in which a call starts. */
function programOf({ name, world }: Invocation): string | undefined {
  const path = pathFrom(world.folder, name);
  const tidy = (text: string) => cancelDots(text.split("/").filter((part) => part !== ".")).join("/");
  const program = trustedName(name) ?? (path && tidy(withTilde(path)));
  return program && isWritable(program) && /^[\w@./~+][\w@./:+ -]*$/.test(program) ? program : undefined;
}

/** How many of the words it takes to reach the command that does the work. `script` is what a shell was given to run. */
function leastWords(name: string, words: readonly Value[], script?: string): number {
  const never = Number.POSITIVE_INFINITY;
  const levels = levelsOf(name, words);
  const [{ program }] = levels as [Level];
  if (SHELLS.includes(program)) return words.findIndex(({ text }) => text === script) + 1 || never;
  // Such a wrapper needs no entry by itself, so here it stands inside another, and may have operands of its own.
  if (program.stops && program.standing === "transparent") return never;
  const { program: last, args } = levels.at(-1) as Level;
  const verb = levels.at(-2)?.args.operands[0];
  const afterVerb = verb ? words.indexOf(verb) + 1 : 0;
  const isElsewhere = ELSEWHERE.test(programName(name)) && (!verb || RUNS.test(verb.text));
  if (!last.stops && !isElsewhere && !RUNS.test(verb?.text ?? "")) return afterVerb;
  const inner = args.operands[isElsewhere ? 1 : 0];
  // After an option that the tables lack, an operand may be only that option's value.
  if (!inner || args.maybeValues.has(inner) || args.maybeValues.has(args.operands[0] as Value)) {
    return last.subcommands && words.length > 0 && args.operands.length === 0 ? words.length : never;
  }
  const end = words.indexOf(inner) + 1;
  return end === 0 ? never : end + leastWords(inner.text, words.slice(end));
}

/** Up to the first operand, and on from there while the words look like subcommands. */
function leadingWords(program: string, given: readonly Value[], least: number): string[] {
  const words: string[] = [];
  for (const word of given.slice(0, MAX_WORDS).map(textOf)) {
    if (word === undefined || !PLAIN_WORD.test(word) || ONE_OFF.test(word) || !isWritable(word)) break;
    const last = words.at(-1) ?? "";
    const operand = words.findLast((each) => !isOption(each));
    const isOpen = runsAnyCode({ program, words, least });
    if (isOpen && GIVES_CODE.test(last)) break;
    const goesOn = operand === undefined || /^install$/.test(operand) || (isSubcommand(word) && isSubcommand(last));
    if (words.length >= least && !isOpen && !goesOn) break;
    words.push(word);
  }
  return words;
}
