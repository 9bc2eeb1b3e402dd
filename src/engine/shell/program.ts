import type { Invocation } from "./invocation.ts";
import { Arguments, type Syntax } from "./options.ts";
import { textOf, type Value } from "./value.ts";

/** What the gate knows of a program, or of one of its subcommands. */
export interface Program extends Syntax {
  /** With spaces between. The names of a subcommand are spellings of one another. */
  names: string;
  /**
   * `transparent` does nothing but steer the shell or run another command, and needs no permission.
   * `routine` touches only the paths that it is given, and passes under `shell.routine`. Any other needs a rule.
   */
  standing?: "transparent" | "routine";
  /** The role of each operand, with spaces between. The last covers the rest. Without it, `judge` sees to them. */
  operands?: string;
  /** The operand that it takes when given none. */
  implied?: string;
  /** Its words do not follow the usual syntax of options, so only `judge` reads them. */
  raw?: boolean;
  /** It is part of the shell, so it can change the shell's own state. */
  builtin?: boolean;
  subcommands?: readonly Program[];
  judge?: (call: Invocation, args: Arguments) => void;
  /** Options that its operands spell, as `+main` spells `--force`. */
  spells?: (args: Arguments) => string[];
  /** For an option, others that do nearly as much. Where the first is denied, they ask. */
  near?: Readonly<Record<string, string>>;
  /** Examples, which a test judges under the `coding-agent` preset. Those in `allowed` pass once the program is allowed. */
  passes?: readonly string[];
  allowed?: readonly string[];
  asks?: readonly string[];
  refuses?: readonly string[];
}

/** What every builtin that only steers the shell has in common. */
export const SHELL_OWN = { standing: "transparent", builtin: true } as const;

/** A program's or subcommand's entry, with the words that it reads. */
export interface Level {
  program: Program;
  words: readonly Value[];
  args: Arguments;
}

/** Any program that the tables do not have. The options are the spellings that nearly all programs share. */
export const OTHER: Program = {
  names: "",
  operands: "maybe",
  exact: true,
  options: `-f|--force -r|-R|--recursive -y|--yes -g|--global -a|--all
    --output|--out|--outfile|--output-file|--outdir|--out-dir|--outDir|--output-dir=?write`,
};

/** Reads the words after a program's name: its own first, and then its subcommand's. */
export function readLevels(program: Program, words: readonly Value[]): Level[] {
  const args = new Arguments(program, words);
  const level = { program, words, args };
  const [first, ...rest] = args.operands;
  if (!program.subcommands || first === undefined) return [level];
  const name = args.maybeValues.has(first) && program.standing ? undefined : textOf(first);
  const entry = program.subcommands.find(({ names }) => name !== undefined && names.split(" ").includes(name));
  return [level, ...readLevels(entry ?? OTHER, rest)];
}
