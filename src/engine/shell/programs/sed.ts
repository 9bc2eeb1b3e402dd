import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { isReadable, join, literal, type Value } from "../value.ts";

/** What a script does besides editing its input. */
interface Reach {
  reads: string[];
  writes: string[];
  runs: boolean;
}

/** Reads a script far enough to find `r`, `w` and `e`. Seds differ on whether `[/]` ends a pattern. */
class Script {
  private readonly reach: Reach = { reads: [], writes: [], runs: false };
  private readonly text: string;
  private readonly knowsBrackets: boolean;
  private at = 0;

  constructor(text: string, knowsBrackets: boolean) {
    this.text = text;
    this.knowsBrackets = knowsBrackets;
  }

  /** `isWhole` is false if it stopped at a fault. A file after `w` is emptied even then. */
  read(): Reach & { isWhole: boolean } {
    let isWhole = true;
    for (this.take(/[\s;]*/y); isWhole && this.at < this.text.length; this.take(/[\s;]*/y)) isWhole = this.command();
    return { ...this.reach, isWhole };
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const taken = pattern.exec(this.text)?.[0] ?? "";
    this.at += taken.length;
    return taken;
  }

  private command(): boolean {
    if (!this.address() || (this.take(/[ \t]*,[ \t]*/y) !== "" && !this.address())) return false;
    this.take(/[ \t!]*/y);
    const name = this.text[this.at++] ?? "";
    if (name === "s") return this.substitution();
    if (name === "y") return this.delimited(false, false);
    if (/[aic]/.test(name)) while (this.take(/[^\\\n]+|\\./sy) !== "");
    else if (/[rR]/.test(name)) this.reach.reads.push(this.fileName());
    else if (/[wW]/.test(name)) this.reach.writes.push(this.fileName());
    else if (name === "#") this.take(/[^\n]*/y);
    else if (/[:btTv]/.test(name)) this.take(/[ \t]*[^\s;}]*/y);
    else if (/[lLqQ]/.test(name)) this.take(/[ \t]*\d*/y);
    else if (name === "e") this.reach.runs = true;
    else return /[{}=dDFgGhHnNpPxz]/.test(name);
    return true;
  }

  private address(): boolean {
    if (this.take(/[+~]?\d+(?:~\d+)?|\$/y) !== "") return true;
    if (this.take(/\\/y) === "" && this.text[this.at] !== "/") return true;
    const isClosed = this.delimited(true);
    this.take(/[ \t]*[IM]*/y);
    return isClosed;
  }

  private substitution(): boolean {
    if (!this.delimited(true, false)) return false;
    const flags = this.take(/[gpiImMe\d \t]*/y);
    if (flags.includes("e")) this.reach.runs = true;
    if (this.take(/w/y) !== "") this.reach.writes.push(this.fileName());
    return /^[;}#\r\n]?$/.test(this.text[this.at] ?? "");
  }

  /** Passes a delimiter, and then one part up to the next for each entry: true for a pattern, false for other text. */
  private delimited(...parts: boolean[]): boolean {
    const delimiter = this.text[this.at++];
    for (const isPattern of parts) {
      for (let next = this.text[this.at++]; next !== delimiter; next = this.text[this.at++]) {
        if (next === undefined) return false;
        if (next === "\\") this.at++;
        else if (next === "[" && isPattern && this.knowsBrackets && !this.bracket()) return false;
      }
    }
    return delimiter !== undefined;
  }

  private bracket(): boolean {
    this.take(/\^?\]?/y);
    while (this.take(/\[([:.=])[^\n]{1,20}?\1\]|[^\]\n]/y) !== "");
    return this.take(/\]/y) !== "";
  }

  private fileName(): string {
    return this.take(/[^\n]*/y).trimStart();
  }
}

function judgeScript(call: Invocation, pieces: readonly Value[]): void {
  if (!pieces.every(isReadable)) {
    call.unclear("has a script that is only known once the command runs. Write it out.");
    return;
  }
  const text = pieces.map((piece) => piece.text).join("\n");
  const readings = [true, false].map((knowsBrackets) => new Script(text, knowsBrackets).read());
  if (!readings.some(({ isWhole }) => isWhole))
    call.unclear("has a script that the gate cannot read. Check its syntax.");
  for (const { reads, writes, runs, isWhole } of readings) {
    const namesFiles = reads.length + writes.length > 0;
    if (isWhole && runs) call.unclear("has a script that runs commands, with `e`. Run them directly.");
    if (namesFiles && pieces.some(({ kind }) => kind === "number"))
      call.unclear("names a file with a computed number. Write it out.");
    for (const file of isWhole ? reads : []) call.path(literal(file));
    for (const file of writes) call.path(literal(file), { write: true });
  }
}

function sed(call: Invocation, args: Arguments): void {
  const operands = [...args.operands];
  const [inPlace] = args.all("-i");
  // BSD's `-i` takes the next word as a suffix. No script is empty or starts with a dot.
  const isSeparate = inPlace && !inPlace.value && /^(?:\.\w+)?$/.test(operands[0]?.text ?? "-");
  const suffixes = isSeparate ? (args.has("-e") ? operands.slice(0, 1) : operands.splice(0, 1)) : args.values("-i");
  if (args.has("--help", "--version")) return;
  judgeScript(call, args.has("-e", "-f") ? args.values("-e") : operands.splice(0, 1));
  for (const file of operands) call.use(inPlace ? "edit" : "read", file);
  for (const suffix of suffixes.filter(({ text }) => text !== "")) {
    if (
      /[*/]/.test(suffix.text) ||
      (!/^(?:\.(?:bak|orig|old|tmp)|~)$/.test(suffix.text) && operands.some(({ found }) => found))
    ) {
      call.unclear("keeps copies under names that the gate cannot know. Use a suffix such as `.bak`.");
    } else for (const file of operands) if (!file.found) call.path(join(file, suffix), { write: true });
  }
}

export const SED: Program = {
  names: "sed gsed",
  standing: "routine",
  options: "-e|--expression= -f|--file=unclear -i|-I|--in-place=? -l|--line-length=",
  judge: sed,
  passes: [
    "sed -n '1,20p;/a/,/b/{p;q}' src/a.ts",
    "sed -i.bak 's|/etc/[^|]*|w e|g' src/a.ts",
    "sed -i '' -e '3a\\\nwrite; e' src/a.ts",
    "sed 's/[/]/-/' src/a.ts",
  ],
  asks: ["sed 1e\\ id src/a.ts", "sed s/a/id/e src/a.ts", "sed -f out/old.txt src/a.ts", 'sed "s/a/$B/" src/a.ts'],
  refuses: [
    "sed -ni p gatelatch.yaml",
    "sed --in-pl s/a/b/ gatelatch.yaml",
    "sed 's/a/b/w ../outside/x' src/a.ts",
    "sed -e p -e '1r .env' src/a.ts",
    "sed -i.yaml p gatelatch",
  ],
};
