import { type CommandEntry, entryText, isSubcommand } from "./command-entry.ts";

/** With more different scripts or options than this after it, a command is named in their place. */
const FEW = 5;
/** What is kept of the ways in which one program was run. */
const MAX_WAYS = 500;

/** The commands that calls ran, and the fewest entries that cover them and their like. */
export class Commands {
  private readonly byProgram = new Map<string, Map<string, CommandEntry>>();

  add(entry: CommandEntry): void {
    const ways = this.byProgram.get(entry.program) ?? new Map<string, CommandEntry>();
    this.byProgram.set(entry.program, ways);
    if (ways.size < MAX_WAYS || entry.words.length === 0) ways.set(entryText(entry), entry);
  }

  entries(): CommandEntry[] {
    const all = [...this.byProgram.values()].flatMap((ways) => covering([...ways.values()], 0));
    return all.sort((a, b) => (entryText(a) < entryText(b) ? -1 : 1));
  }
}

/**
 * For entries that share their first `shared` words. Scripts and options are many, and one is much like the next. A
 * subcommand is never taken to stand for another.
 */
function covering(entries: readonly CommandEntry[], shared: number): CommandEntry[] {
  const whole = entries.find(({ words }) => words.length === shared);
  if (whole) return [whole];
  const [first] = entries as [CommandEntry];
  const next = [...new Set(entries.map(({ words }) => words[shared] as string))];
  const isVaried = next.filter((word) => !isSubcommand(word)).length > FEW;
  if (isVaried && entries.every(({ least }) => least <= shared))
    return [{ ...first, words: first.words.slice(0, shared) }];
  const after = (word: string) => entries.filter(({ words }) => words[shared] === word);
  return next.flatMap((word) => covering(after(word), shared + 1));
}
