import { readHost, readUrl } from "../network/destination.ts";
import { isFileUrl } from "../paths/readings.ts";
import type { Access, Effects } from "./effects.ts";
import { assign } from "./environment.ts";
import type { WordRole } from "./options.ts";
import type { Program } from "./program.ts";
import type { Shell } from "./shell.ts";
import { after, HERE, isReadable, literal, pathFrom, patternOf, textOf, type Value, withTilde } from "./value.ts";
import { keeping, movedTo, type Outcome, type Variable, type World } from "./world.ts";

/** Where and how a command starts. */
export interface Launch {
  world: World;
  input?: Value | undefined;

  /** What runs it answers for it, so it needs no permission of its own. */
  covered?: boolean | undefined;
}

type Execute = (shell: Shell, words: readonly Value[], launch: Launch) => Outcome;

const URL_START = /^(?:[a-z]+\+)?(?:https?|wss?|ftps?|ssh|git):\/\//i;
const ENV_FILE = /(?<=^|\/)\.env(?:\.[\w.-]+)?$/;
const MAX_GUESSED = 4096;

/** One run of one program. Its entry in the tables says through this what the run would do. */
export class Invocation {
  readonly shell: Shell;
  readonly name: string;
  /** The words after the program's name. */
  readonly words: readonly Value[];
  readonly input: Value | undefined;
  /** Where the program works. Only a builtin's changes to it outlast the program. */
  world: World;
  standing: Program["standing"];
  /** The words after the name that a grant for it must also match. */
  subject: string | undefined;
  output: Value | undefined;
  /** Set by a builtin whose success and failure leave different worlds. */
  outcome: Outcome | undefined;
  /** The last command that it ran, with its own words before that command. */
  inner: { lead: readonly Value[]; outcome: Outcome } | undefined;
  /** Whether it has been reported as unclear. */
  isUnclear = false;
  /** Whether it has been given a file other than its standard input. */
  hasFiles = false;
  /** How many of its words an `allow` entry spells out. */
  allowedWords = 0;
  private readonly launch: Launch;
  private readonly execute: Execute;

  constructor(shell: Shell, name: string, words: readonly Value[], launch: Launch, execute: Execute) {
    this.shell = shell;
    this.name = name;
    this.words = words;
    this.input = launch.input;
    this.world = launch.world;
    this.launch = launch;
    this.execute = execute;
  }

  get effects(): Effects {
    return this.shell.effects;
  }

  /** The command as the program receives it. */
  get text(): string {
    return [this.name, ...this.words.slice(0, 100).map(({ text }) => text)].join(" ");
  }

  /** `why` follows the quoted command in a sentence. */
  unclear(why: string): void {
    this.isUnclear = true;
    this.effects.unclear(this.text, why);
  }

  /** This run does more than its entry's standing covers. */
  needsPermission(): void {
    this.standing = undefined;
  }

  path(value: Value, access?: Access): void {
    this.hasFiles ||= access?.proof === undefined;
    this.effects.path(value, this.world, access);
  }

  /** Makes the rest of the program's work start in another folder. */
  enter(folder: Value): void {
    const text = textOf(folder);
    this.world = movedTo(this.world, text === undefined ? undefined : pathFrom(this.world.folder, text));
  }

  assign(name: string, variable: Variable): void {
    this.world = assign(this.effects, this.world, name, variable);
  }

  use(role: WordRole, value: Value): void {
    if (role === "read" || role === "write" || role === "edit") {
      if (value.text !== "-") this.path(value, { write: role !== "read", reads: role === "edit" });
    } else if (role === "name") this.listed(value);
    else if (role === "maybe") this.guess(value);
    else if (role === "url" || role === "host") this.reach(role, value);
    else if (role === "script") this.script(value);
    // A pattern may match several files, and all but the first then move into the next operands' places.
    else if (value.kind === "glob" || value.kind === "found") this.path(value, { proof: "start" });
  }

  reach(role: "url" | "host", value: Value): void {
    const hasHost = /^[a-z+]+:\/\/[^/?#]+[/?#]/i.test(value.text.slice(0, value.known));
    if (value.kind === "unknown" || value.kind === "found" || (value.kind !== "literal" && !hasHost)) {
      this.unclear("connects to a place that is only known once the command runs. Write the address itself.");
      if (!hasHost) return;
    }
    const text = value.text.slice(0, value.known);
    if (isFileUrl(text)) this.path(value);
    const destination = role === "url" ? readUrl(text) : readHost(text);
    if (destination) this.effects.destinations.push(destination);
  }

  /** Follows text that the program hands to a new shell, which sees only exported variables. */
  script(text: Value, parameters?: readonly Value[]): Outcome {
    const fresh = {
      ...keeping(this.world, ({ exported }) => exported),
      parameters,
      inFunction: false,
      stack: [],
      functions: new Map(),
    };
    return this.ran(text, this.shell.source(text, fresh));
  }

  /** Follows a command that the program runs. An `allow` entry that reaches into it covers it. */
  run(words: readonly Value[], launch: Partial<Launch> = {}): Outcome | undefined {
    if (words.length === 0) return undefined;
    const start = this.words.indexOf(words[0] as Value);
    const isSpeltOut = start >= 0 && start < this.allowedWords;
    const { input, covered } = this.launch;
    const inner = { world: this.world, input, covered: covered || isSpeltOut, ...launch };
    const outcome = this.shell.nested(() => this.execute(this.shell, words, inner));
    return this.ran(words[0] as Value, outcome);
  }

  private ran(first: Value, outcome: Outcome): Outcome {
    const start = outcome.proves ? this.words.indexOf(first) : -1;
    this.inner = start < 0 ? undefined : { lead: this.words.slice(0, start), outcome };
    return outcome;
  }

  /** A path of which only the name is shown. A pattern in its last name shows no more than its folder's listing. */
  private listed(value: Value): void {
    if (value.found) for (const start of value.found.starts) this.listed(start);
    else if (value.kind === "literal" && ENV_FILE.test(value.text)) {
      // Agents look to see whether it is there, which a listing of its folder shows too.
      this.path(literal(value.text.replace(ENV_FILE, ".")));
    } else if (value.kind !== "glob" || value.rest.includes("/")) this.path(value);
    else {
      const slash = value.text.lastIndexOf("/", value.known);
      this.path(slash < 0 ? HERE : literal(value.text.slice(0, slash + 1)), { listing: withTilde(patternOf(value)) });
    }
  }

  /** A word of a program that the tables lack: a URL, a path if the disk bears that out, or else text. */
  private guess(word: Value): void {
    const lead = /^(?:[\w.-]+=)?@?/.exec(word.text.slice(0, word.known))?.[0] ?? "";
    const value = after(word, lead.length);
    if (URL_START.test(value.text) && !/\s/.test(value.text)) this.reach("url", value);
    else if (!isReadable(value) || (value.text.length <= MAX_GUESSED && !/\n|^\/+$/.test(value.text))) {
      this.path(value, { proof: "start" });
    }
  }
}
