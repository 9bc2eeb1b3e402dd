import type { ArithmeticExpression, HereDoc, ParameterExpansionPart, ParsedScript, Word, WordPart } from "unbash";
import { type Atom, expandBraces } from "./braces.ts";
import { assign, isName } from "./environment.ts";
import type { Shell } from "./shell.ts";
import {
  EMPTY,
  glob,
  HOME,
  isReadable,
  join,
  joinWords,
  literal,
  NUMBER,
  textOf,
  unknown,
  type Value,
} from "./value.ts";
import { variableOf, type World } from "./world.ts";

const NEEDS_WORK = /[\\~{*?[`(]/;
/** What the parser should never leave in plain text. If it does, it has lost its way. */
const UNPARSED = /`|[$<>]\(|\$[{[]/;
const ASSIGNING = /^(?:[-+*/%&|^]|<<|>>)?=$|^(?:\+\+|--)$/;
/** Arithmetic reads a name as an expression, and runs any command in its subscript. Digits and signs hold none. */
const PLAIN_ARITHMETIC = /^(?:[\s\d+*/%()<>=!.,-]*|0x[\da-f]+|\d+#\w+)$/i;

/** Expands the words of one command as the shell would, and follows every command inside them. */
export class Expansion {
  /** Expanding can assign, as `$((i++))` does. */
  world: World;

  /** Whether a command ran inside a word, where it may have taken some of the input. */
  ranCommand = false;
  /** A variable that seems to hold a secret, if the value of one went into a word. */
  secret: string | undefined;
  private readonly shell: Shell;

  constructor(shell: Shell, world: World) {
    this.shell = shell;
    this.world = world;
  }

  /** The words that one word becomes. */
  fields(word: Word): Value[] {
    const { effects } = this.shell;
    effects.spend(1 + (word.text.length >> 4));
    if (!word.parts && !NEEDS_WORK.test(word.text)) return [literal(word.value)];
    if (/^"\$(?:@|\{@\})"$/.test(word.text) && this.world.parameters)
      return this.world.parameters.slice(1).map((value) => this.revealed(value));
    const spellings = expandBraces(this.atoms(word), (work) => effects.spend(work));
    const words = spellings.flatMap((atoms) => this.split(atoms));
    // Shells differ on braces that are left over beside a comma: Bash makes `../a` of `{../{a,b}}`.
    const isDisputed =
      spellings.some((atoms) => atoms.includes("{")) && (word.text.includes(",") || spellings.length > 1);
    return isDisputed ? [{ ...unknown(word.text), splits: "words" }] : words;
  }

  /** A word that is neither split nor matched against files, such as an assignment's value. */
  single(word: Word): Value {
    const atoms = this.withHome(this.atoms(word));
    return this.together(atoms.map((atom) => (typeof atom === "string" ? literal(atom) : this.expand(atom))));
  }

  hereDocument({ body, delimiter, operator }: HereDoc): Value {
    if (body.parts) return this.together(body.parts.map((part) => this.expand(part)));
    const text = delimiter?.quoted ? body.text : body.text.replace(/\\(?:\n|([$`\\]))/g, "$1");
    return literal(operator === "<<-" ? text.replace(/^\t+/gm, "") : text);
  }

  assign(name: string, value: Value): void {
    this.world = assign(this.shell.effects, this.world, name, { value });
  }

  arithmetic(node: ArithmeticExpression | undefined): void {
    const pending = [node];
    const assigned: string[] = [];
    while (pending.length > 0) {
      const next = pending.pop();
      this.shell.effects.spend(1);
      if (next?.type === "ArithmeticWord") {
        const parts = next.parts?.map((part) => this.expand(part));
        this.operand(parts ? this.together(parts) : this.bareOperand(next.value));
      } else if (next?.type === "ArithmeticCommandExpansion") this.operand(this.substitute(next.script, next.text));
      else if (next?.type === "ArithmeticGroup") pending.push(next.expression);
      else if (next?.type === "ArithmeticTernary") pending.push(next.test, next.consequent, next.alternate);
      else if (next) {
        const [target, other] = next.type === "ArithmeticUnary" ? [next.operand] : [next.left, next.right];
        const name = ASSIGNING.test(next.operator) && target.type === "ArithmeticWord" ? target.value : undefined;
        if (name !== undefined) assigned.push(name);
        pending.push(other, next.operator === "=" && isName(name) ? undefined : target);
      }
    }
    for (const name of assigned) {
      // The assignment may stand in a branch that is not taken.
      const { text, inherited } = variableOf(this.world, name);
      this.assign(name, inherited || PLAIN_ARITHMETIC.test(text) ? NUMBER : unknown(`$${name}`));
    }
  }

  /** A value that the shell evaluates as arithmetic. */
  operand(value: Value): void {
    const isPlain = (each: Value) =>
      (each.inherited && !each.secret) || (isReadable(each) && PLAIN_ARITHMETIC.test(each.text));
    const isSum = isReadable(value) && !/[$`[=]|\+\+|--/.test(value.text);
    const names = isSum ? value.text.match(/[A-Za-z_]\w*/g) : undefined;
    if (isPlain(value) || names?.every((name) => isPlain(variableOf(this.world, name)))) return;
    this.shell.effects.unclear(
      value.text,
      "is used as arithmetic, where the shell would run any code in it. Use a number.",
    );
  }

  private bareOperand(text: string): Value {
    const name = /^\$(\w+|[?$!#])$/.exec(text)?.[1];
    return name === undefined ? literal(text) : variableOf(this.world, name);
  }

  private atoms({ parts, text }: { parts?: readonly WordPart[] | undefined; text: string }): Atom[] {
    if (!parts) return this.characters(text);
    return parts.flatMap((part): Atom[] => {
      if (part.type === "Literal") return this.characters(part.text);
      if (part.type !== "Glob" && part.type !== "BraceExpansion") return [part];
      if (!part.parts) return this.characters(part.text);
      return [part.text[0] as string, ...this.shell.nested(() => this.atoms(part)), part.text.at(-1) as string];
    });
  }

  private characters(text: string): Atom[] {
    this.shell.effects.spend(text.length * 4);
    if (UNPARSED.test(text.replace(/\\\n/g, "").replace(/\\./gs, "_"))) this.unreadable(text);
    const pieces = text.match(/\\.|./gsu) ?? [];
    return pieces.flatMap((piece) => (piece === "\\\n" ? [] : /^\\./s.test(piece) ? literal(piece.slice(1)) : piece));
  }

  /** Bash also expands a tilde after `name=`, in any word. */
  private withHome(atoms: readonly Atom[]): readonly Atom[] {
    const start = atoms.indexOf("~");
    const lead = atoms.slice(0, Math.max(start, 0));
    const isBare = (some: readonly Atom[]) => some.every((atom) => typeof atom === "string");
    if (start < 0 || !isBare(lead) || !/^(?:[A-Za-z_]\w*=)?$/.test(lead.join(""))) return atoms;
    const slash = atoms.indexOf("/", start);
    const letters = atoms.slice(start + 1, slash < 0 ? undefined : slash);
    if (!isBare(letters)) return atoms;
    const user = letters.join("");
    const name = user === "" ? "HOME" : user === "+" ? "PWD" : user === "-" ? "OLDPWD" : undefined;
    const other = /^[a-z_][\w.-]*$/i.test(user) ? literal(HOME + HOME + user) : unknown(`~${user}`);
    return [...lead, name ? variableOf(this.world, name) : other, ...atoms.slice(start + 1 + letters.length)];
  }

  private split(typed: readonly Atom[]): Value[] {
    const atoms = this.withHome(typed);
    const fields: (Value | string)[][] = [[]];
    const add = (piece: Value | string) => fields.at(-1)?.push(piece);
    for (const [index, atom] of atoms.entries()) {
      if (typeof atom === "string" || !("type" in atom)) {
        add(atom);
        continue;
      }
      // Braces are expanded first, so `$a{b,c}` names the variables `ab` and `ac`.
      const next = atoms[index + 1];
      const isCut =
        atom.type === "SimpleExpansion" &&
        /^\$[A-Za-z_]/.test(atom.text) &&
        typeof next === "string" &&
        /\w/.test(next);
      const value = isCut ? unknown(atom.text) : this.expand(atom);
      if (!/Expansion$/.test(atom.type) || (value.kind === "number" && !/[\s*?[]/.test(value.text))) add(value);
      else if (value.kind !== "literal" || value.text.includes("\\")) add(loose(value, atoms.length === 1));
      else {
        this.shell.effects.spend(value.text.length);
        for (const character of value.text) /[ \t\n]/.test(character) ? fields.push([]) : add(character);
      }
    }
    return fields.filter((pieces) => pieces.length > 0).map((pieces) => this.matched(pieces));
  }

  /** Joins a word's pieces, of which only unquoted characters can be wildcards. */
  private matched(pieces: readonly (Value | string)[]): Value {
    const lastClose = pieces.lastIndexOf("]");
    const values: Value[] = [];
    for (let at = 0; at < pieces.length; at++) {
      const piece = pieces[at] as Value | string;
      if (piece === "[" && at + 1 < lastClose) {
        const inside = pieces.slice(at, pieces.indexOf("]", at + 2) + 1);
        const isPlain = inside.every((each) => typeof each === "string" && each !== "/");
        values.push(isPlain ? glob(inside.join("")) : unknown(`[…]`));
        at += inside.length - 1;
      } else if (typeof piece !== "string") values.push(pieces.length > 1 ? joinable(piece) : piece);
      else values.push(piece === "*" || piece === "?" ? glob(piece) : literal(piece));
    }
    return values.reduce(join, EMPTY);
  }

  private together(values: readonly Value[]): Value {
    const value = values.length === 1 ? (values[0] as Value) : values.map(joinable).reduce(join, EMPTY);
    this.shell.effects.spend(values.length + (value.text.length >> 4));
    return value;
  }

  private expand(part: Exclude<Atom, string>): Value {
    if (!("type" in part)) return part;
    this.shell.effects.spend(4);
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
        return literal(part.value);
      case "AnsiCQuoted":
        // Bytes and code points past ASCII depend on the locale.
        return /\\[xuU0-7]/.test(part.text) && /[^\0-\x7f]/.test(part.value) ? unknown(part.text) : literal(part.value);
      case "DoubleQuoted":
      case "LocaleString":
        return this.together(part.parts.map((inner) => this.expand(inner)));
      case "SimpleExpansion":
        return this.revealed(this.variable(part.text.slice(1).replaceAll("\\\n", "")));
      case "ParameterExpansion":
        return this.shell.nested(() => this.parameter(part));
      case "ArithmeticExpansion":
        this.shell.nested(() => this.arithmetic(part.expression));
        return NUMBER;
      case "CommandExpansion":
        if (part.text.startsWith("${")) this.unreadable(part.text);
        return this.substitute(part.script, part.text);
      case "ProcessSubstitution":
        this.substitute(part.script, part.text);
        return literal("/dev/fd/63");
      default:
        for (const inner of part.parts ?? []) this.shell.nested(() => this.expand(inner));
        // Zsh reads `*(e:code:)` as code to run.
        return part.type === "ExtendedGlob" ? this.unreadable(part.text) : literal(part.text);
    }
  }

  /** Even an error message can show a word, so only a program that the user has allowed may be given a secret. */
  refuseSecret(): void {
    if (this.secret !== undefined) this.shell.effects.secretShown(this.secret);
  }

  private revealed(value: Value): Value {
    this.secret ??= value.secret;
    return value;
  }

  private variable(name: string): Value {
    const { parameters } = this.world;
    if (name === "@" || name === "*") {
      const all = parameters && joinWords(parameters.slice(1));
      return all && name === "*" ? all : { ...unknown(`$${name}`), splits: "patterns" };
    }
    return variableOf(this.world, name);
  }

  private parameter({ parameter: name, prefix, index, operation, text }: ParameterExpansionPart): Value {
    const isAll = index?.text === "@" || index?.text === "*";
    if (index && !isAll) this.operand(this.single(index));
    if (name === "" || (prefix === "!" && !isAll) || operation?.type === "Unknown") return this.unreadable(text);
    if (prefix === "#") return NUMBER;

    const value = this.variable(name);
    if (operation?.type !== "Default" || !operation.operator.endsWith("+")) this.revealed(value);
    const computed: Value = {
      ...unknown(text),
      secret: value.secret,
      splits: isAll || name === "@" ? "patterns" : undefined,
    };
    if (operation === undefined) return index ? { ...computed, inherited: value.inherited } : value;
    if (operation.type === "Transform" || operation.type === "Names") return this.unreadable(text);
    if (operation.type === "Slice") {
      for (const bound of [operation.offset, operation.length]) if (bound) this.operand(this.single(bound));
      return computed;
    }
    const words = operation.type === "Replace" ? [operation.pattern, operation.replacement] : [operation.operand];
    const [operand] = words.map((word) => word && this.single(word));
    // Inside double quotes, single quotes in an operand may hide nothing from the shell.
    if (words.some((word) => word?.parts?.some((part) => part.type === "SingleQuoted" && /[$`]/.test(part.value)))) {
      return this.unreadable(text);
    }
    computed.secret ??= this.secret;
    if (operation.type !== "Default") return computed;
    const { operator } = operation;
    if (operator.endsWith("+")) return { ...computed, secret: operand?.secret };
    // The shell prints the operand of `?` itself.
    if (operator.endsWith("?") && operand?.secret) this.shell.effects.secretShown(operand.secret);
    if (textOf(value) && !index) return value;
    if (operator.endsWith("=")) this.assign(name, computed);
    return { ...computed, inherited: value.inherited && /^\d*$/.test(textOf(operand) ?? "?") };
  }

  private substitute(script: ParsedScript | undefined, text: string): Value {
    if (!script) return this.unreadable(text);
    const { output } = this.shell.script(script, this.world);
    this.ranCommand = true;
    if (output === undefined || output.kind === "unknown") return { ...unknown(text), inherited: output?.inherited };
    if (output.kind !== "literal") return output;
    let end = output.text.length;
    while (output.text[end - 1] === "\n") end--;
    return literal(output.text.slice(0, end));
  }

  private unreadable(text: string): Value {
    this.shell.effects.unclear(text, "is an expansion that may run code. Write it out plainly.");
    return unknown(text);
  }
}

/** The result of an unquoted expansion, which the shell splits and matches against files. */
function loose(value: Value, isWholeWord: boolean): Value {
  const isFiles = isWholeWord && (value.kind === "glob" || value.kind === "found");
  return {
    ...(isFiles ? value : { ...unknown(value.text), inherited: value.inherited, secret: value.secret }),
    splits: "patterns",
  };
}

/** A variable that holds a matched file names no known file once more text is put to it. */
function joinable(value: Value): Value {
  return value.kind === "glob" ? { ...unknown(value.text), splits: value.splits } : value;
}
