import { after, isReadable, type Value } from "./value.ts";

/**
 * What a word is to its program. `name` is a path whose contents are not shown, `maybe` one that counts only if it
 * is on the disk, `edit` one that is read and then written, `script` text for a shell, and `unclear` anything that runs
 * or opens what the gate cannot see.
 */
export type WordRole = "text" | "read" | "write" | "edit" | "name" | "maybe" | "url" | "host" | "script" | "unclear";

export interface OptionSpec {
  /** Every spelling. */
  names: readonly string[];
  role: WordRole;
  takes: "nothing" | "attached" | "value" | "pair";
}

export interface Option extends OptionSpec {
  typed: string;
  value: Value | undefined;
  /** False if the program's table does not have it. */
  listed: boolean;
  /** It follows an operand, where a BSD program takes it and its value for operands. */
  late: boolean;
}

export interface Syntax {
  /**
   * Options with spaces between, and their spellings with `|` between. After each: nothing for a flag, `=` if it takes
   * a value, `==` for two, `=?` for one that must be attached, and then the value's role unless that is `text`.
   * A flag with `!` is unclear.
   */
  options?: string;
  /** Its options end at the first operand, as those of a program that runs another do. */
  stops?: boolean;
  /** It takes no abbreviations of long options. */
  exact?: boolean;
}

const SPEC = /^([^=!]+)(!|==|=\?|=)?(\w*)$/;
const TAKES = { "=": "value", "==": "pair", "=?": "attached" } as const;
const tables = new WeakMap<Syntax, Map<string, OptionSpec>>();

function tableOf(syntax: Syntax): Map<string, OptionSpec> {
  let table = tables.get(syntax);
  if (table) return table;
  table = new Map();
  for (const entry of syntax.options?.match(/\S+/g) ?? []) {
    const [, spellings = "", mark = "", role] = SPEC.exec(entry) ?? [];
    const spec: OptionSpec = {
      names: spellings.split("|"),
      role: mark === "!" ? "unclear" : ((role || "text") as WordRole),
      takes: TAKES[mark as keyof typeof TAKES] ?? "nothing",
    };
    for (const name of spec.names) table.set(name, spec);
  }
  tables.set(syntax, table);
  return table;
}

/** A program's words, read as `getopt_long` reads them. */
export class Arguments {
  readonly options: Option[] = [];
  readonly operands: Value[] = [];
  /** The operands that follow an unlisted option, and so may be its value. */
  readonly maybeValues = new Set<Value>();
  /** Words that may turn out to be any option. */
  readonly computed: Value[] = [];
  /** Abbreviations that may or may not take the word after them. */
  readonly shortened: string[] = [];
  /** How many operands came before `--`, if there is one. */
  beforeDashes: number | undefined;
  private readonly table: Map<string, OptionSpec>;
  private readonly syntax: Syntax;
  private readonly ahead: Value[];
  private readonly byNames = new Map<string, Option[]>();

  constructor(syntax: Syntax, words: readonly Value[]) {
    this.syntax = syntax;
    this.table = tableOf(syntax);
    this.ahead = words.toReversed();
    let open: Option | undefined;
    for (let word = this.ahead.pop(); word !== undefined; word = this.ahead.pop()) {
      const ended = this.beforeDashes !== undefined || (syntax.stops === true && this.operands.length > 0);
      if (ended || !word.text.startsWith("-") || word.text === "-" || word.known === 0) {
        if (!ended && word.kind === "unknown" && (word.known === 0 || word.splits)) this.computed.push(word);
        if (open && !open.listed && !open.value) this.maybeValues.add(word);
        this.operands.push(word);
        open = undefined;
      } else if (word.text === "--") {
        this.beforeDashes = this.operands.length;
      } else {
        if (word.splits) this.computed.push(word);
        if (word.text.startsWith("--") || this.table.has(word.text)) this.readLong(word);
        else this.readShort(word);
        open = this.options.at(-1);
      }
    }
  }

  has(...names: string[]): boolean {
    return this.all(...names).length > 0;
  }

  all(...names: string[]): Option[] {
    const key = names.join(" ");
    const found =
      this.byNames.get(key) ?? this.options.filter((option) => names.some((name) => option.names.includes(name)));
    this.byNames.set(key, found);
    return found;
  }

  values(...names: string[]): Value[] {
    return this.all(...names).flatMap(({ value }) => value ?? []);
  }

  /** Whether every option is among these. */
  hasOnly(...names: string[]): boolean {
    return this.all(...names).length === this.options.length;
  }

  private readLong(word: Value): void {
    const equals = word.text.indexOf("=");
    const typed = equals < 0 ? word.text : word.text.slice(0, equals);
    if (!isReadable(word) && (equals < 0 || word.known <= equals)) this.computed.push(word);
    const attached = equals < 0 ? undefined : after(word, equals + 1);
    const exact = this.table.get(typed);
    const longer = exact || this.syntax.exact ? [] : [...this.table].filter(([name]) => name.startsWith(typed));
    const specs = new Set(exact ? [exact] : longer.map(([, spec]) => spec));
    if (specs.size === 0) this.add(typed, undefined, attached);
    const takesNext = [...specs].some(({ takes }) => takes === "value" || takes === "pair");
    if (takesNext && !attached && !exact) this.shortened.push(typed);
    const value = attached ?? (takesNext ? this.next(exact) : undefined);
    for (const spec of specs) this.add(typed, spec, value);
  }

  private readShort(word: Value): void {
    for (let at = 1; at < word.text.length; at++) {
      if (at >= word.known && !isReadable(word)) {
        this.computed.push(word);
        return;
      }
      const typed = `-${word.text[at]}`;
      const spec = this.table.get(typed);
      if (spec === undefined || spec.takes === "nothing") {
        this.add(typed, spec, undefined);
        continue;
      }
      const isLast = at + 1 === word.text.length;
      this.add(typed, spec, !isLast ? after(word, at + 1) : spec.takes === "attached" ? undefined : this.next(spec));
      return;
    }
  }

  /** The next word, as an option's value. Of a pair, the second is the one with the role. */
  private next(spec: OptionSpec | undefined): Value | undefined {
    const taken = this.ahead.splice(spec?.takes === "pair" ? -2 : -1);
    for (const word of taken) if (word.splits || word.kind === "glob" || word.found) this.computed.push(word);
    return taken[0];
  }

  private add(typed: string, spec: OptionSpec | undefined, value: Value | undefined): void {
    const { names = [typed], role = "text", takes = "nothing" } = spec ?? {};
    this.options.push({ names, role, takes, typed, value, listed: spec !== undefined, late: this.operands.length > 0 });
  }
}
